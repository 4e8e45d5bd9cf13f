import { expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/index.js';
import { startGateway } from '../../src/gateway/index.js';
import { createPool } from '../../src/index.js';
import { refusal } from './files.js';

const settingsOf = (settings) =>
  resolveConfig({ mcpServers: { a: { command: 'x', ...settings } } }).servers[0].settings;

test('applies every default, and ignores other top-level keys', () => {
  expect(resolveConfig({ mcpServers: { a: { command: 'x' } }, onElicit() {} })).toEqual({
    servers: [
      {
        name: 'a',
        target: { type: 'stdio', command: 'x', args: [], env: {} },
        settings: {
          mode: 'isolated',
          era: 'auto',
          idleTimeout: 300_000,
          detachGrace: 60_000,
          sessionTimeout: 1_800_000,
          startTimeout: 120_000,
          callTimeout: 3_600_000,
          drainTimeout: 30_000,
          acquireTimeout: 30_000,
          maxLifetime: Infinity,
          maxConnections: 64,
          maxConcurrency: Infinity,
          maxQueuedEvents: 1000,
          maxQueuedBytes: 16_777_216,
          maxMessageBytes: 67_108_864,
          catalog: true,
          catalogLifetime: 86_400_000,
          warm: 0,
          onStateLoss: 'error',
          inheritEnv: false,
          excludeTools: [],
        },
      },
    ],
    unavailable: [],
    defaults: expect.objectContaining({ mode: 'isolated', detachGrace: 60_000 }),
    gateway: {
      allowedHosts: [],
      allowedOrigins: [],
      allowBrowserConfig: false,
      maxDormantSessions: 10_000,
      keepAliveInterval: 15_000,
      mergeTimeout: 5000,
    },
  });
});

test("a server's setting wins over the defaults, unless it is undefined", () => {
  const { servers, gateway } = resolveConfig({
    mcpServers: { a: { command: 'x', idleTimeout: 5, mode: undefined, maxLifetime: undefined } },
    moorage: {
      defaults: { idleTimeout: '1h', mode: 'shared', maxLifetime: '2d', detachGrace: undefined },
      allowedOrigins: ['https://app.example.com/'],
      keepAliveInterval: undefined,
    },
  });
  expect(servers[0].settings).toMatchObject({
    idleTimeout: 5,
    mode: 'shared',
    maxLifetime: 172_800_000,
    detachGrace: 60_000,
  });
  expect(gateway).toMatchObject({ allowedOrigins: ['https://app.example.com'], keepAliveInterval: 15_000 });
});

test.each([
  ['idleTimeout', '250ms', 250],
  ['idleTimeout', '1.5s', 1500],
  ['idleTimeout', '5 min', 300_000],
  ['idleTimeout', '24d', 2_073_600_000],
  ['idleTimeout', 0, 0],
  ['callTimeout', 0, Infinity],
  ['callTimeout', '0s', Infinity],
  ['callTimeout', 0.1, 1],
  ['callTimeout', Infinity, Infinity],
  ['maxConcurrency', Infinity, Infinity],
  ['maxQueuedBytes', '1.5KiB', 1536],
  ['maxQueuedBytes', '2 MB', 2_000_000],
  ['maxMessageBytes', '256MiB', 268_435_456],
])('%s %s is %s', (key, value, expected) => {
  expect(settingsOf({ [key]: value })[key]).toBe(expected);
});

test.each([
  ['idleTimeout', '25d', 'must be at most 24 days'],
  ['idleTimeout', Infinity, 'must be a duration'],
  ['idleTimeout', -1, 'must be a duration'],
  ['idleTimeout', '', 'must be a duration'],
  ['idleTimeout', '1,5s', 'must be a duration'],
  ['idleTimeout', '5constructor', 'must be a duration'],
  ['callTimeout', null, 'must be a duration'],
  ['startTimeout', 0, 'must be longer than 0'],
  ['maxConnections', 0, 'must be a whole number'],
  ['maxConcurrency', 1.5, 'must be a whole number'],
  ['maxMessageBytes', '257MiB', 'must be at most 256MiB'],
  ['mode', 'pooled', 'must be "isolated" or "per-user" or "shared"'],
  ['inheritEnv', 'true', 'must be true or false'],
  ['args', '-y', 'must be a list'],
  ['url', 'http://localhost/', 'does not fit a server with a "command"'],
  ['idleTimout', 1, 'is not a known key. Did you mean "idleTimeout"?'],
  ['colour', 1, 'is not a known key. The keys here are: type, command'],
])('refuses %s %s', (key, value, complaint) => {
  expect(refusal(() => settingsOf({ [key]: value }))).toContain(`mcpServers.a.${key} ${complaint}`);
});

test.each([
  [undefined, 'The config must be an object'],
  [{}, 'mcpServers must be an object of servers'],
  [{ mcpServers: { 'a b': {} } }, 'mcpServers["a b"] needs a "command"'],
  [{ mcpServers: { '': { command: 'x' } } }, 'needs a name'],
  [{ mcpServers: { a: { url: 'localhost:3000' } } }, 'mcpServers.a.url must be a URL'],
  [{ mcpServers: {}, moorage: { allowedOrigins: ['*'] } }, 'moorage.allowedOrigins[0] must be an origin'],
  [{ mcpServers: {}, moorage: { allowedHosts: ['http://a'] } }, 'moorage.allowedHosts[0] must be a host'],
  [
    { mcpServers: {}, moorage: { defaults: { command: 'x' } } },
    'moorage.defaults.command is not a known key',
  ],
])('refuses %j', (config, message) => {
  expect(refusal(() => resolveConfig(config))).toContain(message);
});

test('text in code is literal, and undefined variables are left out', () => {
  const env = { A: `\${PATH}`, B: '$PATH', C: undefined };
  const { target } = resolveConfig({ mcpServers: { a: { command: 'x', env } } }).servers[0];
  expect(target.env).toStrictEqual({ A: `\${PATH}`, B: '$PATH' });
});

test.for([
  [{ idleTimeout: '1m' }, 'idleTimeout belongs in a server\'s entry, or under "defaults" in "moorage".'],
  [{ mode: 'shared' }, "mode belongs in a server's entry"],
  [{ defaults: {} }, 'defaults belongs under "moorage".'],
  [{ morage: {} }, 'Did you mean "moorage"?'],
])('a pool and a gateway say where the top-level %j belongs', async ([misplaced, words]) => {
  const options = { mcpServers: {}, ...misplaced };
  expect(() => createPool(options)).toThrow(words);
  await expect(startGateway({ ...options, port: 0, auth: false, catalogFolder: false })).rejects.toThrow(
    words,
  );
});
