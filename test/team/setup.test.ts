import { writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig, resolveConfig } from '../../src/config/index.js';
import { startGateway } from '../../src/gateway/index.js';
import { certificate } from '../remote/certificate.js';
import { configFile, runCli, startDaemon } from '../support/cli.js';
import { fixture, scratch } from '../support/fixture.js';
import { gatewayFor } from '../support/gateway.js';
import { http } from '../support/http.js';
import { initialize, rpc } from '../support/http-client.js';
import { ADA_AND_BOB, sha256, teamGateway } from './team.js';

const HASH = sha256('a');
const OIDC = { issuer: 'https://id.test', rules: [] };
const publicUrl = 'https://mcp.test';

test('the lines that `token new` prints let its token in, until they are taken out of the file', async () => {
  const { stdout } = await runCli(['token', 'new', 'ci', '--server', 'main']);
  const token = /moorage_\S+/.exec(stdout)[0];
  const servers = `"mcpServers": ${JSON.stringify({ main: fixture().config })}`;
  const lines = stdout.slice(stdout.indexOf('  "moorage"'));
  expect(lines).not.toContain(token);
  const file = configFile(`{ ${servers}, ${lines} }`);
  const daemon = await startDaemon(['--config', file]);
  const client = await daemon.connect('/mcp/main', token);
  await client.call('echo');

  writeFileSync(file, `{ ${servers} }`);
  await expect.poll(async () => (await client.post(rpc(1, 'ping')).done).status).toBe(401);
  expect(JSON.stringify(daemon.output)).not.toContain(token);
});

test.each([
  [['ci'], '--server NAME'],
  [['two words', '--metrics'], 'needs a name of'],
  [['ci', '--metrics', '--expires', '2020-01-01'], 'in the past'],
])('`token new` refuses %j', async (args, cause) => {
  expect(await runCli(['token', 'new', ...args])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});

test.each([
  [{ tokens: { a: { sha256: 'moorage_secret' } } }, 'moorage.tokens.a.sha256 must be the 64 hex digits'],
  [{ tokens: { a: { sha256: HASH }, b: { sha256: [HASH] } } }, 'moorage.tokens.b repeats a hash of "a"'],
  [{ tokens: { a: { sha256: HASH, server: ['main'] } } }, 'Did you mean "servers"?'],
  [{ tokens: { a: { sha256: HASH, servers: ['*'] } } }, 'write "*" without a list'],
  [{ tokens: { a: { sha256: HASH, servers: 'main' } } }, 'servers must be "*", a list of servers'],
  [{ tokens: { a: { sha256: HASH, expires: 'soon' } } }, 'expires must be a date'],
  [{ oidc: OIDC }, 'moorage.oidc needs "moorage.publicUrl"'],
  [{ publicUrl: 'http://mcp.test', oidc: OIDC }, 'the https:// origin'],
  [{ publicUrl: 'https://mcp.test/mcp' }, 'with no path'],
  [{ publicUrl, oidc: { ...OIDC, issuer: 'http://id.test' } }, 'issuer must be an https:// URL'],
  [{ publicUrl, oidc: { ...OIDC, rules: [{ servers: '*' }] } }, 'rules[0].claims must be an object'],
  [{ tls: { certFile: 'a' } }, 'moorage.tls.keyFile must be text'],
  [{ limits: { maxSessions: 1 } }, 'The keys here are: total, perPrincipal'],
  [{ limits: { total: { maxCalls: 0 } } }, 'maxCalls must be a whole number, 1 or more'],
])('the config %j is refused', (moorage, cause) => {
  expect(() => resolveConfig({ mcpServers: {}, moorage })).toThrow(cause);
});

test('--no-auth cannot go with principals, at the start or by a reload', async () => {
  const config = { mcpServers: {}, moorage: { tokens: ADA_AND_BOB } };
  await expect(startGateway({ ...config, port: 0, auth: false })).rejects.toThrow('--no-auth');
  const { gateway } = await gatewayFor({}, { auth: false });
  expect(() => gateway.reload(config)).toThrow('--no-auth');
});

test('publicUrl is an allowed host and origin', async () => {
  const { ada } = await teamGateway({ main: fixture().config }, { publicUrl });
  expect((await ada.client().post(initialize(), { Host: 'mcp.test', Origin: publicUrl }).done).status).toBe(
    200,
  );
});

test('TLS serves the certificate, takes a new one on a reload, and keeps the old if that is broken', async () => {
  const cwd = scratch();
  const install = ({ cert, key }) => {
    writeFileSync(join(cwd, 'cert.pem'), cert);
    writeFileSync(join(cwd, 'key.pem'), key);
  };
  const tls = { certFile: 'cert.pem', keyFile: 'key.pem' };
  const config = loadConfig(configFile({ mcpServers: { main: fixture().config }, moorage: { tls } }), {
    cwd,
  });
  await expect(startGateway({ ...config, port: 0, token: 'a' })).rejects.toThrow(/moorage.tls.*cert.pem/);

  const [first, second] = [certificate(), certificate()];
  install(first);
  const { gateway } = await gatewayFor(config.mcpServers, config);
  const statusTrusting = ({ cert }) =>
    new Promise((resolve, reject) =>
      get(gateway.urlOf('main'), { ca: cert, agent: false }, (res) => resolve(res.resume().statusCode)).on(
        'error',
        reject,
      ),
    );
  expect(await statusTrusting(first)).toBe(401);
  await expect(http(gateway.url.replace('https', 'http'))).rejects.toThrow();

  install({ cert: second.cert, key: first.key });
  expect(() => gateway.reload(config)).toThrow('moorage.tls');
  expect(() => gateway.reload({ mcpServers: config.mcpServers })).toThrow('takes a restart');
  expect(await statusTrusting(first)).toBe(401);
  install(second);
  gateway.reload(config);
  expect(await statusTrusting(second)).toBe(401);
});
