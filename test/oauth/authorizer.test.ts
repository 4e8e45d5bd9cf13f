import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { resolveConfig } from '../../src/config/index.js';
import { accountAt } from '../../src/upstream/oauth/account.js';
import { authorizerFor } from '../../src/upstream/oauth/authorizer.js';
import { beginLogin } from '../../src/upstream/oauth/login.js';
import { authorize, browse, startOidc } from '../support/oidc.js';
import { person, startSite } from './site.js';

const definitionOf = (entry) => resolveConfig({ mcpServers: { site: entry } }).servers[0];
const failure = (text, code = 'LOGIN_FAILED') => ({ code, message: expect.stringContaining(text) });

async function loggedIn(options?) {
  const site = await startSite(options);
  await site.link({}, { onAuthorize: person() })();
  return site;
}

describe('logging in', () => {
  test('the login is stored privately, and no signal handler is installed', async () => {
    const handlers = process.listenerCount('SIGTERM');
    const site = await loggedIn();
    expect(await site.link()()).toBe('user-1');
    const [file] = site.files();
    expect(JSON.parse(readFileSync(file, 'utf8')).version).toBe(1);
    if (process.platform !== 'win32') expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(process.listenerCount('SIGTERM')).toBe(handlers);
  });

  test('promise 3: each principal has a login of their own', async () => {
    const site = await loggedIn();
    await expect(site.link({}, { principal: "o'b" })()).rejects.toMatchObject(
      failure(`moorage login ${site.url} --principal 'o'\\''b'`, 'LOGIN_REQUIRED'),
    );
    expect(await site.link({}, { principal: 'b', onAuthorize: person({ user: 'user-2' }) })()).toBe('user-2');
    expect(await site.link()()).toBe('user-1');
  });

  test('callers that wait together are all told of one refusal', async () => {
    const site = await startSite();
    const onAuthorize = person({ declines: true });
    const results = await Promise.allSettled([1, 2, 3].map(() => site.link({}, { onAuthorize })()));
    for (const { reason } of results) expect(reason).toMatchObject(failure('access_denied'));
    expect(onAuthorize).toHaveBeenCalledOnce();
  });

  test('a stray request does not end the wait for the browser, and closing the link does', async () => {
    const site = await startSite();
    const onAuthorize = async ({ redirectUri }) => {
      expect((await fetch(`${redirectUri}?state=other&error=access_denied`)).status).toBe(404);
      await call.close();
    };
    const call = site.link({}, { onAuthorize });
    await expect(call()).rejects.toThrow('the connection closed');
    expect(site.files()).toEqual([]);
  });

  test('a registered client with its own redirect URI', async () => {
    const redirectUri = 'https://app.example.com/back';
    const clients = [{ client_id: 'app', client_secret: 'app-secret', redirect_uris: [redirectUri] }];
    const site = await startSite({ clients, registration: false });
    await expect(site.link({}, { onAuthorize: person() })()).rejects.toMatchObject(failure('oauth.clientId'));
    const oauth = { clientId: 'app', clientSecret: 'app-secret', redirectUri };
    await expect(site.link({ oauth }, { onAuthorize() {} })()).rejects.toMatchObject(
      failure('must return the URL'),
    );
    expect(await site.link({ oauth }, { onAuthorize: ({ url }) => authorize(url) })()).toBe('user-1');
    expect(readFileSync(site.files()[0], 'utf8')).not.toContain('app-secret');
  });

  test('the two steps check state and issuer, and take an answer once', async () => {
    const site = await startSite();
    const account = accountAt(definitionOf({ url: site.url }));
    const begin = async () => {
      const pending = await beginLogin(account, 'https://console.example.com/back');
      const query = Object.fromEntries(new URL(await authorize(pending.url)).searchParams);
      return (changes = {}) => pending.finish(new URLSearchParams({ ...query, ...changes }));
    };
    await expect(beginLogin(account, 'http://console.example.com/back')).rejects.toMatchObject(
      failure('https'),
    );
    const mixedUp = await begin();
    await expect(mixedUp({ iss: 'https://other.example.com' })).rejects.toMatchObject(
      failure('Issuer mismatch'),
    );
    const finish = await begin();
    await expect(finish({ state: 'other' })).rejects.toMatchObject(failure('another login'));
    await finish();
    await expect(finish()).rejects.toMatchObject(failure('another login'));
    expect(site.oidc.counts).toMatchObject({ authorization_code: 1, refused: 0 });
    expect(await site.link()()).toBe('user-1');
  });

  test('step-up keeps earlier scopes, and asks once for a scope that cannot be had', async () => {
    const site = await loggedIn();
    await expect(site.link()('write')).rejects.toMatchObject(failure('--scope write', 'LOGIN_REQUIRED'));
    const onAuthorize = person();
    const call = site.link({}, { onAuthorize });
    expect([await call('write'), await call('read')]).toEqual(['user-1', 'user-1']);
    expect([await call('openid'), await call('openid')]).toEqual([403, 403]);
    expect(onAuthorize).toHaveBeenCalledTimes(2);
  });

  test('a server that refuses every token does not ask for ever', async () => {
    const site = await startSite();
    site.refusesAll = true;
    const onAuthorize = vi.fn(async ({ url }) => {
      await browse(url);
      await site.oidc.revokeRefreshTokens();
    });
    await expect(site.link({}, { onAuthorize })()).rejects.toMatchObject(failure('still refuses'));
    expect(onAuthorize).toHaveBeenCalledTimes(3);
  });
});

describe('renewing', () => {
  test('happens ahead of expiry, once for all links', async () => {
    const site = await loggedIn();
    site.ageLogin(30_000);
    expect(await Promise.all([1, 2, 3].map(() => site.link()()))).toEqual(['user-1', 'user-1', 'user-1']);
    expect(site.oidc.counts).toMatchObject({ refresh_token: 1, refused: 0 });
  });

  test('a passing failure costs neither the login nor, before expiry, the call', async () => {
    const site = await loggedIn();
    site.oidc.settings.intercept = (request) => request.socket.destroy();
    site.ageLogin(30_000);
    expect(await site.link()()).toBe('user-1');
    site.oidc.settings.intercept = (_, response) => response.writeHead(503).end();
    site.ageLogin(0);
    const call = site.link();
    await expect(call()).rejects.toMatchObject(failure('HTTP 503'));
    site.oidc.settings.intercept = (_, response) => response.end('token=hunter2');
    await expect(call()).rejects.toMatchObject(failure('not valid OAuth'));
    site.oidc.settings.intercept = undefined;
    expect(await call()).toBe('user-1');
  });

  test('a revoked login is asked for again, with the same client', async () => {
    const site = await loggedIn();
    await site.oidc.revokeRefreshTokens();
    site.expireTokens();
    const call = site.link();
    await expect(call()).rejects.toMatchObject(failure(`moorage login ${site.url}`, 'LOGIN_REQUIRED'));
    await site.link({}, { onAuthorize: person({ user: 'user-2' }) })();
    expect(await call()).toBe('user-2');
    expect(site.oidc.counts).toMatchObject({ registrations: 1, refused: 1 });
  });

  test('a file of another format is left as it is', async () => {
    const site = await loggedIn();
    writeFileSync(site.files()[0], '{"version":2}');
    await expect(site.link({}, { onAuthorize: person() })()).rejects.toMatchObject(
      failure('format version 1'),
    );
    expect(readFileSync(site.files()[0], 'utf8')).toBe('{"version":2}');
  });
});

describe('client credentials', () => {
  const worker = {
    client_id: 'worker',
    grant_types: ['client_credentials'],
    redirect_uris: [],
    response_types: [],
  };
  const grant = { grant: 'client_credentials', clientId: 'worker' };

  test('a secret needs no person, also to step up, and stays with its authorization server', async () => {
    const site = await startSite({ clients: [{ ...worker, client_secret: 'right' }] });
    const wrong = site.link({ oauth: { ...grant, clientSecret: 'wrong' } });
    await expect(wrong()).rejects.toMatchObject(failure('invalid_client'));
    const call = site.link({ oauth: { ...grant, clientSecret: 'right' } });
    expect([await call(), await call('write'), await call()]).toEqual(['worker', 'worker', 'worker']);
    expect(site.oidc.counts.client_credentials).toBe(2);

    site.oidc = await startOidc();
    await expect(call()).rejects.toMatchObject(failure('authorization server changed'));
    expect(site.oidc.counts.refused).toBe(0);
  });

  test('a private key signs for the client', async () => {
    const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const jwks = { keys: [publicKey.export({ format: 'jwk' })] };
    const site = await startSite({
      clients: [{ ...worker, jwks, token_endpoint_auth_method: 'private_key_jwt' }],
    });
    const oauth = { ...grant, privateKey: privateKey.export({ type: 'sec1', format: 'pem' }) };
    expect(await site.link({ oauth })()).toBe('worker');
  });
});

describe('what a server may not ask for', () => {
  const url = 'https://mcp.example.com/mcp';
  const issuer = 'https://id.example.com';
  const metadata = {
    issuer,
    authorization_endpoint: `${issuer}/auth`,
    token_endpoint: `${issuer}/token`,
    response_types_supported: ['code'],
    code_challenge_methods_supported: ['S256'],
  };

  test.each([
    ['a token for another server', { resource: 'https://other.example.com' }, {}, 'meant for another server'],
    ['plain HTTP', { authorization_servers: ['http://id.example.com'] }, {}, 'not https'],
    ['this machine', { authorization_servers: ['http://app.localhost'] }, {}, 'on this machine'],
    ['a page that is not on the web', {}, { authorization_endpoint: 'notes://open' }, 'not https'],
    ['no PKCE', {}, { code_challenge_methods_supported: undefined }, 'PKCE'],
    ['endless metadata', { resource_name: 'x'.repeat(2 ** 20) }, {}, 'larger than 1MiB'],
  ])('%s', async (_, described, changes, complaint) => {
    await startSite();
    // This fetch answers from memory, and opens no socket.
    const fetch = vi.fn(async (address) =>
      Response.json(
        address.includes('protected-resource')
          ? { resource: url, authorization_servers: [issuer], ...described }
          : { ...metadata, ...changes },
      ),
    );
    const account = { ...accountAt(definitionOf({ url, headers: { 'X-Key': 'k' } })), fetch };
    await expect(beginLogin(account, 'https://app.example.com/back', {})).rejects.toMatchObject(
      failure(complaint),
    );
    for (const [address, { headers }] of fetch.mock.calls) {
      expect(address).toMatch(/^https:\/\/(mcp|id)\.example\.com\//);
      expect(new Headers(headers).has('x-key')).toBe(address.startsWith('https://mcp.'));
    }
  });

  test.each([{ headers: { authorization: 'Bearer t' } }, { oauth: false }])(
    '%j switches OAuth off',
    (entry) => {
      expect(authorizerFor(definitionOf({ url, ...entry }), {})).toBeUndefined();
    },
  );
});
