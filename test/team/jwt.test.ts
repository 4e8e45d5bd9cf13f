import { generateKeyPairSync } from 'node:crypto';
import { UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fixture } from '../support/fixture.js';
import { http } from '../support/http.js';
import { rpc } from '../support/http-client.js';
import { inSeconds, oidcGateway, toolNames } from './team.js';

const newKeys = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });

/** 400 for a token that is let in, since the request names no session. */
const statusOf = async ({ bearing }, token: string, path?: string) =>
  (await bearing(token).client(path).post(rpc(1, 'ping')).done).status;

test('only a JWT of this issuer, for this gateway, in its time and about someone is let in', async () => {
  const site = await oidcGateway({ main: fixture().config });
  const { jwt, gateway, issuer } = site;
  const unsigned = new UnsecuredJWT({ iss: issuer.issuer, aud: gateway.url, sub: 'a', exp: inSeconds(60) });
  const refused = {
    'another key': await jwt({}, newKeys().privateKey),
    'no signature': unsigned.encode(),
    'a shared secret': await jwt({}, Buffer.alloc(32), { alg: 'HS256' }),
    'another issuer': await jwt({ iss: 'https://other.test' }),
    'no audience': await jwt({ aud: undefined }),
    'an audience that only begins alike': await jwt({ aud: `${gateway.url}0` }),
    'another endpoint': await jwt({ aud: `${gateway.url}/mcp/other` }),
    'no expiry': await jwt({ exp: undefined }),
    'just expired': await jwt({ exp: inSeconds(-2) }),
    'not yet valid': await jwt({ nbf: inSeconds(600) }),
    'no subject': await jwt({ sub: undefined }),
    'a line break in its subject': await jwt({ sub: 'a\nb' }),
    'bound to a key': await jwt({ cnf: { jkt: 'x' } }),
    'not a JWT': 'a.b.c',
  };
  for (const [fault, token] of Object.entries(refused))
    expect([fault, await statusOf(site, token)]).toEqual([fault, 401]);
  for (const aud of [gateway.url, `${gateway.url}/`, ['other', gateway.urlOf('main')]])
    expect([aud, await statusOf(site, await jwt({ aud }))]).toEqual([aud, 400]);

  site.reloadOidc({ audience: 'moorage' });
  expect(await statusOf(site, await jwt())).toBe(401);
  expect(await statusOf(site, await jwt({ aud: 'moorage' }))).toBe(400);
});

test('a JWT has the rights of all the rules that it matches, and operating is a right of its own', async () => {
  const rules = [
    { claims: { groups: ['staff', 'guests'] }, servers: { main: ['echo'] } },
    { claims: { groups: 'staff', scope: 'write' }, servers: { main: ['count'] } },
    { claims: { 'realm_access.roles': 'admin' }, operator: true },
  ];
  const { bearing, jwt, gateway } = await oidcGateway(
    { main: fixture({ mode: 'shared' }).config },
    { rules },
  );
  const tools = async (claims) => toolNames(await bearing(await jwt(claims)).connect('/mcp'));
  const admin = { realm_access: { roles: ['admin'] } };
  const operates = async (claims) =>
    (await http(`${gateway.url}/api/sessions`, { headers: { Authorization: `Bearer ${await jwt(claims)}` } }))
      .status;

  expect(await tools({ groups: ['guests'], scope: 'write' })).toEqual(['main__echo']);
  expect(await tools({ groups: ['staff'], scope: 'read write' })).toEqual(['main__echo', 'main__count']);
  expect(await tools(admin)).toEqual([]);
  expect(await operates(admin)).toBe(200);
  expect(await operates({ groups: ['staff'] })).toBe(403);
  expect(await operates({ ...admin, aud: gateway.urlOf('main') })).toBe(401);
});

test('a session goes on with a new token, and has only the rights of the one in use', async () => {
  const rules = [
    { claims: {}, servers: { main: ['echo'] } },
    { claims: { scope: 'write' }, servers: '*' },
  ];
  const { bearing, jwt } = await oidcGateway({ main: fixture().config }, { rules });
  const wide = await bearing(await jwt({ scope: 'write' })).connect();
  const narrow = Object.assign(bearing(await jwt()).client(), { sessionId: wide.sessionId });
  expect((await wide.call('count')).content[0].text).toBe('1');
  await expect(narrow.call('count')).rejects.toThrow('Unknown tool');
  expect((await wide.call('count')).content[0].text).toBe('2');
});

test('no subject stands for a named token or for the operator', async () => {
  const { bearing, jwt, ada, connect } = await oidcGateway({ main: fixture({ mode: 'shared' }).config });
  for (const { sessionId } of [await ada.connect(), await connect()]) {
    for (const sub of ['ada', 'token:ada', 'operator', 'undefined']) {
      const other = Object.assign(bearing(await jwt({ sub })).client(), { sessionId });
      expect((await other.post(rpc(1, 'ping')).done).status).toBe(404);
    }
  }
});

test('promise 1: at its expiry a remembered token is refused and its streams end, but its call runs on', async () => {
  const server = fixture({ mode: 'shared' });
  const site = await oidcGateway({ main: server.config }, {}, { keepAliveInterval: 100 });
  const { bearing, jwt } = site;
  const later = await bearing(await jwt()).connect();
  const token = await jwt({ exp: inSeconds(600) });
  const client = Object.assign(bearing(token).client(), { sessionId: later.sessionId });
  const call = client.start('wait', { name: 'gate' });
  const streams = await Promise.all([
    client.listen(),
    bearing(token).modern().listen({ toolsListChanged: true }),
    bearing(token)
      .page.connect()
      .then((page) => page.listen()),
  ]);
  expect(streams.map(({ status }) => status)).toEqual([200, 200, 200]);

  vi.setSystemTime(Date.now() + 602_000);
  onTestFinished(() => void vi.useRealTimers());
  await Promise.all(streams.map(({ done }) => done));
  expect(await statusOf(site, token)).toBe(401);
  await later.call('open', { name: 'gate' });
  expect(await call.answer()).toHaveProperty('result');
});

test('the issuer is asked for its keys once, its outage is a 503, and a new key is picked up', async () => {
  const site = await oidcGateway({ main: fixture().config });
  const { jwt, issuer, bearing } = site;
  issuer.settings.intercept = (_, response) => response.writeHead(500).end();
  const down = await bearing(await jwt())
    .client()
    .post(rpc(1, 'ping')).done;
  expect([down.status, down.headers['retry-after']]).toEqual([503, '2']);
  expect(down.text).toContain(issuer.issuer);

  let downloads = 0;
  issuer.settings.intercept = ({ url }) => void (url === '/jwks' && downloads++);
  await expect.poll(async () => statusOf(site, await jwt()), { interval: 200 }).toBe(400);
  for (const sub of ['a', 'b', 'c']) expect(await statusOf(site, await jwt({ sub }))).toBe(400);
  expect(downloads).toBe(1);

  const { publicKey, privateKey } = newKeys();
  const keys = [{ ...publicKey.export({ format: 'jwk' }), kid: 'next' }];
  issuer.settings.intercept = ({ url }, response) =>
    url === '/jwks' && response.end(JSON.stringify({ keys }));
  const rotated = await jwt({}, privateKey, { kid: 'next' });
  await expect.poll(() => statusOf(site, rotated), { interval: 200 }).toBe(400);

  issuer.settings.intercept = (_, response) => response.writeHead(500).end();
  expect(await statusOf(site, await jwt({ sub: 'd' }, privateKey, { kid: 'next' }))).toBe(400);
});
