import { generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig, resolveConfig } from '../../src/config/index.js';
import { folderWith, load, loadServer, refusal } from './files.js';

const url = 'https://mcp.example.com/mcp';
const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
  type: 'sec1',
  format: 'pem',
});

test('proxy, caFile and oauth are expanded, and paths are taken from the workspace', () => {
  const oauth = { grant: 'client_credentials', clientId: `\${ID}`, privateKeyFile: 'key.pem' };
  const entry = { url, proxy: `\${PROXY}`, caFile: 'ca.pem', oauth };
  const cwd = folderWith({ 'mcp.json': { mcpServers: { a: entry } }, 'key.pem': pem });
  const config = loadConfig('mcp.json', { cwd, env: { ID: 'worker', PROXY: 'http://proxy.example.com' } });
  expect(resolveConfig(config).servers[0].target).toMatchObject({
    proxy: 'http://proxy.example.com',
    caFile: join(cwd, 'ca.pem'),
    oauth: { grant: 'client_credentials', clientId: 'worker', privateKey: pem },
  });
});

test.each([
  [
    'Claude Code',
    { oauth: { clientId: 'c', callbackPort: 8080, scopes: 'a b', authServerMetadataUrl: url } },
    { clientId: 'c', callbackPort: 8080, scopes: ['a', 'b'] },
  ],
  [
    'Gemini CLI',
    { oauth: { enabled: true, clientId: 'c', clientSecret: '$SECRET', tokenUrl: url, audiences: [`\${X}`] } },
    { clientId: 'c', clientSecret: 's' },
  ],
  ['Gemini CLI, off', { oauth: { enabled: false, clientId: 'c' } }, false],
  [
    'Cursor',
    { auth: { CLIENT_ID: 'c', CLIENT_SECRET: `\${env:SECRET}`, scopes: ['a'] } },
    { clientId: 'c', clientSecret: 's', scopes: ['a'] },
  ],
  [
    'Codex',
    { auth: 'oauth', scopes: ['a'], oauth_resource: url, oauth: { client_id: 'c', callback_port: 1234 } },
    { clientId: 'c', scopes: ['a'], callbackPort: 1234 },
  ],
  ['an unknown program', { oauth: true, auth: { type: 'basic', scope: 7 } }, undefined],
  ['Moorage, off', { oauth: false }, false],
])('the OAuth keys of %s', (_, keys, oauth) => {
  expect(loadServer({ url, ...keys }, { env: { SECRET: 's' } }).target.oauth).toEqual(oauth);
});

test('an unset secret or a missing key makes only that server unavailable', () => {
  const a = { url, oauth: { clientId: 'c', clientSecret: `\${SECRET}` } };
  const b = { url, oauth: { clientId: 'c', privateKeyFile: 'missing.pem' } };
  const { servers, unavailable } = load({ mcpServers: { a, b, c: { url } } });
  expect(servers).toHaveLength(1);
  expect(unavailable[0].reason).toContain('oauth.clientSecret needs the environment variable SECRET');
  expect(unavailable[1].reason).toContain('missing.pem');
});

test.each([
  [{ proxy: 'hunter2' }, 'a.proxy must be a URL'],
  [{ oauth: { clientID: 'c' } }, 'Did you mean "clientId"?'],
  [{ oauth: { clientSecret: 'hunter2' } }, 'needs the "clientId"'],
  [{ oauth: { clientId: 'c', privateKey: 'hunter2' } }, 'must be an RSA or EC private key'],
  [{ oauth: { clientId: 'c', clientSecret: 'hunter2', privateKey: pem } }, 'not both'],
  [{ oauth: { grant: 'client_credentials', clientId: 'c' } }, 'oauth.grant needs'],
  [{ oauth: { callbackPort: 70_000 } }, 'must be a port number'],
  [{ oauth: { redirectUri: 'http://app.example.com/back' } }, 'must be an https:// URL'],
  [{ oauth: { clientMetadataUrl: 'https://app.example.com/' } }, 'with a path'],
])('mistake %# is refused in a file and in code', (keys, complaint) => {
  const config = { mcpServers: { a: { url, ...keys } } };
  for (const message of [refusal(() => load(config)), refusal(() => resolveConfig(config))]) {
    expect(message).toContain(complaint);
    expect(message).not.toContain('hunter2');
  }
});
