import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createPool } from '../../src/index.js';
import { authorize, browse } from '../support/oidc.js';
import { SDKS } from '../support/sdk-clients.js';
import { person, poolFor, startSite, WORKER_CLIENT, WORKER_OAUTH } from './site.js';

const WORKER = fileURLToPath(new URL('worker.js', import.meta.url));

/** Another process with the same state folder. `onUrl` is called if it asks for a person. */
function startWorker(site, onUrl = browse) {
  const child = fork(WORKER, [site.url], { execArgv: [] });
  onTestFinished(() => void child.kill('SIGKILL'));
  child.on('message', ({ url }) => url && onUrl(url));
  const callFiveTimes = () =>
    new Promise((resolve) => {
      child.on('message', ({ results }) => results && resolve(results));
      child.send('call');
    });
  return { child, callFiveTimes };
}

test('three processes that start together make one registration and one login; two then share one refresh', async () => {
  const site = await startSite();
  const workers = [1, 2, 3].map(() => startWorker(site));
  const callAll = async (some) => (await Promise.all(some.map((worker) => worker.callFiveTimes()))).flat();
  expect(await callAll(workers)).toEqual(Array(15).fill('user-1'));
  expect(site.oidc.counts).toMatchObject({ registrations: 1, authorization_code: 1 });

  site.expireTokens();
  expect(await callAll(workers.slice(1))).toEqual(Array(10).fill('user-1'));
  expect(site.oidc.counts).toMatchObject({ authorization_code: 1, refresh_token: 1, refused: 0 });
});

test('a process that is killed during a login does not block the next, which can step up', async () => {
  const site = await startSite();
  const worker = startWorker(site, () => worker.child.kill('SIGKILL'));
  worker.callFiveTimes();
  await once(worker.child, 'exit');
  // As if the ten seconds without a heartbeat had passed.
  const [lock] = readdirSync(join(site.home, 'logins'));
  utimesSync(join(site.home, 'logins', lock), 0, 0);
  const call = poolFor({ mcpServers: { site: { url: site.url } }, onAuthorize: person() });
  expect([await call(), await call('write')]).toEqual(['user-1', 'user-1']);
});

test('closing the pool ends the wait for a person', async () => {
  const site = await startSite();
  let asked: AbortSignal;
  const onAuthorize = ({ signal }) => {
    asked = signal;
  };
  const pool = createPool({ mcpServers: { site: { url: site.url } }, onAuthorize });
  const failure = pool.callTool('site', 'read').catch((error) => error.code);
  await expect.poll(() => asked).toBeDefined();
  await pool.close({ drainTimeout: 0 });
  expect([await failure, asked.aborted]).toEqual(['CLOSED', true]);
});

test('a login that no call waits for does not keep the program alive', async () => {
  const site = await startSite();
  await site.link({}, { onAuthorize: person() })();
  const program = `
    const { createPool } = await import(process.argv[1]);
    const caller = new AbortController();
    const pool = createPool({ mcpServers: { site: { url: process.argv[2] } }, onAuthorize: () => caller.abort() });
    await pool.callTool('site', 'write', {}, { signal: caller.signal }).catch(({ code }) => console.log(code));`;
  const library = new URL('../../dist/index.js', import.meta.url).href;
  const args = ['--input-type=module', '--eval', program, library, site.url];
  expect((await promisify(execFile)(process.execPath, args, { timeout: 25_000 })).stdout).toBe('CANCELLED\n');
});

test('closing the pool during a renewal keeps the login', async () => {
  const site = await startSite({ era: 'modern' });
  const config = { mcpServers: { site: { url: site.url } } };
  await site.link({}, { onAuthorize: person() })();
  site.ageLogin(0);
  const call = poolFor(config);
  const outcome = call().catch(({ code }) => code);
  // The provider has spent the refresh token, and its answer is held back until the connection is closing.
  const spent = once(site.oidc.provider, 'grant.success');
  site.oidc.settings.intercept = (_, response) => {
    const end = response.end.bind(response);
    response.end = (body) => void outcome.then(() => end(body));
  };
  await spent;
  await call.pool.close({ drainTimeout: 0 });
  expect(await outcome).toBe('CLOSED');
  expect(await poolFor(config)()).toBe('user-1');
  expect(site.oidc.counts).toMatchObject({ refresh_token: 1, refused: 0 });
});

test.each([
  ['is renewed for its DELETE', false, 1],
  ['troubles nobody for its DELETE if the login is revoked', true, 0],
])('a session whose token has expired %s', async (_, isRevoked, sessionsEnded) => {
  const site = await startSite();
  const onAuthorize = person();
  const call = poolFor({ mcpServers: { site: { url: site.url } }, onAuthorize });
  await call();
  site.expireTokens();
  if (isRevoked) await site.oidc.revokeRefreshTokens();
  await call.pool.close();
  expect(site.sessionsEnded).toBe(sessionsEnded);
  expect(onAuthorize).toHaveBeenCalledOnce();
});

test.for(['legacy', 'sse'])(
  'promise 1: a login to a %s server may take longer than startTimeout',
  async (era) => {
    const site = await startSite({ era });
    const asked = vi.fn();
    const call = poolFor({
      mcpServers: { site: { url: site.url, startTimeout: '20s' } },
      onAuthorize: asked,
    });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const calls = Promise.all([call('read', { scope: 'a' }), call('read', { scope: 'b' })]);
    await expect.poll(() => asked).toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(120_000);
    await browse(asked.mock.calls[0][0].url);
    expect(await calls).toEqual(['user-1', 'user-1']);
  },
);

describe.each(['legacy', 'modern', 'sse'])('a %s server', (era) => {
  test('asks for one login and one step-up, however many calls wait', async () => {
    const site = await startSite({ era });
    const onAuthorize = person();
    const call = poolFor({ mcpServers: { site: { url: site.url } }, onAuthorize });
    const threeScopes = (tool) => Promise.all(['a', 'b', 'c'].map((scope) => call(tool, { scope })));
    expect([await threeScopes('read'), await threeScopes('write')].flat()).toEqual(Array(6).fill('user-1'));
    expect(onAuthorize).toHaveBeenCalledTimes(2);
    site.expireTokens();
    expect(await threeScopes('write')).toEqual(Array(3).fill('user-1'));
    expect(site.oidc.counts).toMatchObject({ refresh_token: 1, refused: 0 });
  });

  test('takes client credentials, and a scope that cannot be had fails only its own call', async () => {
    const site = await startSite({ era, clients: [WORKER_CLIENT] });
    const call = poolFor({ mcpServers: { site: { url: site.url, oauth: WORKER_OAUTH } } });
    expect([await call(), await call('write')]).toEqual(['worker', 'worker']);
    await expect(call('admin')).rejects.toMatchObject({ status: 403, outcome: 'not-sent' });
    expect(await call()).toBe('worker');
  });

  test('uses the hook for an SDK client on a transport', async () => {
    const site = await startSite({ era });
    const { pool } = poolFor({ mcpServers: { site: { url: site.url } }, onAuthorize: person() });
    const { call } = await SDKS[0].connect(pool.transport('site'));
    expect((await call('read')).content[0].text).toBe('user-1');
  });
});

describe('a client that Moorage does not register', () => {
  const redirectUri = 'https://app.example.com/back';
  const clientMetadataUrl = 'https://app.example.com/client.json';
  const onAuthorize = ({ url }) => authorize(url);
  // oidc-provider fetches no metadata documents, so it knows this one's client beforehand.
  const clients = [
    { client_id: clientMetadataUrl, token_endpoint_auth_method: 'none' },
    { client_id: 'app', client_secret: 'app-secret' },
  ].map((client) => ({
    ...client,
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'],
  }));

  test.each([
    ['a pre-registered one logs in and renews', { clientId: 'app', clientSecret: 'app-secret' }, false, 0],
    ['so does a metadata URL', { clientMetadataUrl }, true, 0],
    ['unless the provider accepts none', { clientMetadataUrl }, false, 1],
  ])('%s', async (_, client, isAccepted, registrations) => {
    const site = await startSite({
      clients,
      discovery: { client_id_metadata_document_supported: isAccepted },
    });
    const call = poolFor({
      mcpServers: { site: { url: site.url, oauth: { ...client, redirectUri } } },
      onAuthorize,
    });
    expect(await call()).toBe('user-1');
    site.expireTokens();
    expect(await call()).toBe('user-1');
    expect(site.oidc.counts).toMatchObject({ registrations, authorization_code: 1, refresh_token: 1 });
  });
});
