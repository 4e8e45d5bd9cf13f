import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { createPool } from '../../src/index.js';
import { browse } from '../support/oidc.js';
import { person, poolFor, startSite } from './site.js';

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
