import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Events } from '../../src/events.js';
import { Credential } from '../../src/gateway/auth/credential.js';
import { Credentials } from '../../src/gateway/auth/credentials.js';
import { Accounts } from '../../src/gateway/limits/accounts.js';
import { certificate } from '../remote/certificate.js';
import { fixture, scratch } from '../support/fixture.js';
import { gatewayFor } from '../support/gateway.js';
import { rpc } from '../support/http-client.js';
import { oidcGateway } from './team.js';

const newKeys = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const keySet = (...keys) => JSON.stringify({ keys: keys.map((key) => key.export({ format: 'jwk' })) });

/** 400 for a token that is let in, since the request names no session. */
const knock = ({ bearing }, token: string) => bearing(token).client().post(rpc(1, 'ping')).done;

function skipElevenMinutes() {
  const now = performance.now.bind(performance);
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => now() + 11 * 60_000);
  onTestFinished(() => spy.mockRestore());
}

test('jwksUri replaces the metadata, and caFile is read afresh for each fetch', async () => {
  const site = await oidcGateway({ main: fixture().config });
  const { issuer, jwt, reloadOidc } = site;
  const asked = [];
  issuer.settings.intercept = ({ url }) => void asked.push(url);
  const pair = certificate();
  const server = createServer(pair, (_, res) => res.end(keySet(issuer.publicKey))).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const caFile = join(scratch(), 'ca.pem');
  writeFileSync(caFile, certificate().cert);
  reloadOidc({ jwksUri: `https://127.0.0.1:${server.address().port}/keys`, caFile });

  const untrusted = await knock(site, await jwt());
  expect([untrusted.status, untrusted.text]).toEqual([503, expect.stringContaining('certificate')]);
  writeFileSync(caFile, pair.cert);
  skipElevenMinutes();
  expect((await knock(site, await jwt())).status).toBe(400);
  expect(asked).toEqual([]);
});

test('an unusable caFile refuses the start and the reload', async () => {
  const { reloadOidc, issuer } = await oidcGateway({ main: fixture().config });
  const caFile = join(scratch(), 'ca.pem');
  expect(() => reloadOidc({ caFile })).toThrow(/"moorage.oidc.caFile" is unusable: ENOENT/);
  writeFileSync(caFile, 'text');
  const moorage = { publicUrl: 'http://127.0.0.1', oidc: { issuer: issuer.issuer, rules: [], caFile } };
  await expect(gatewayFor({}, { moorage })).rejects.toThrow('holds no PEM certificate');
});

test('a key that the issuer has withdrawn proves nothing, even for the first JWT after a quiet time', async () => {
  const site = await oidcGateway({ main: fixture().config });
  expect((await knock(site, await site.jwt())).status).toBe(400);
  site.issuer.settings.intercept = ({ url }, res) => url === '/jwks' && res.end(keySet(newKeys().publicKey));
  skipElevenMinutes();
  expect((await knock(site, await site.jwt({ sub: 'late' }))).status).toBe(401);
});

test('old keys stay in use while the issuer is down, and it is not asked again for each JWT', async () => {
  const site = await oidcGateway({ main: fixture().config });
  expect((await knock(site, await site.jwt())).status).toBe(400);
  const intercept = vi.fn((_, res) => res.writeHead(500).end());
  site.issuer.settings.intercept = intercept;
  skipElevenMinutes();
  expect((await knock(site, await site.jwt({ sub: 'a' }))).status).toBe(400);
  intercept.mockClear();
  expect((await knock(site, await site.jwt({ sub: 'b' }))).status).toBe(400);
  expect(intercept).not.toHaveBeenCalled();
});

test('subjectClaim names the principal, is what `blocked` means, and is named when it is missing', async () => {
  const site = await oidcGateway(
    { main: fixture({ mode: 'shared' }).config },
    { subjectClaim: 'user.id', blocked: ['eve'] },
  );
  const { bearing, jwt, reloadOidc, eventsOf } = site;
  const { sessionId } = await bearing(await jwt({ sub: 'a', user: { id: 'ada' } })).connect();
  const statusFor = async (claims) =>
    (await Object.assign(bearing(await jwt(claims)).client(), { sessionId }).post(rpc(1, 'ping')).done)
      .status;
  expect(await statusFor({ sub: 'b', user: { id: 'ada' } })).toBe(200);
  expect(await statusFor({ sub: 'a', user: { id: 'bob' } })).toBe(404);
  expect(await statusFor({ sub: 'a', user: { id: 'eve' } })).toBe(403);
  const missing = await knock(site, await jwt());
  expect([missing.status, missing.text]).toEqual([401, expect.stringContaining('user.id')]);

  reloadOidc({ subjectClaim: 'sub' });
  await expect.poll(() => eventsOf('session.closed')).toMatchObject([{ reason: 'revoked' }]);
});

test('promise 5: the oldest JWTs are forgotten past 16 MiB, and are then checked again', async () => {
  const { issuer, jwt, gateway } = await oidcGateway({});
  const settings = { publicUrl: gateway.url, oidc: { issuer: issuer.issuer, rules: [{ claims: {} }] } };
  const credentials = new Credentials(settings, new Accounts(settings, new Events()));
  const padding = 'x'.repeat(4.5 * 1024 * 1024);
  const tokens = await Promise.all(['a', 'b', 'c'].map((sub) => jwt({ sub, padding })));
  const first = await credentials.of(tokens[0]);
  await credentials.of(tokens[1]);
  expect(credentials.of(tokens[0])).toBe(first);

  await credentials.of(tokens[2]);
  expect(credentials.of(tokens[1])).toBeInstanceOf(Credential);
  const again = credentials.of(tokens[0]);
  expect(again).toBeInstanceOf(Promise);
  // What the principal holds still counts against it.
  expect((await again).account).toBe(first.account);
  expect(first.denial('')).toBeUndefined();
});
