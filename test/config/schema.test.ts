// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are config variables
import { createRequire } from 'node:module';
import { Validator } from '@cfworker/json-schema';
import { expect, test } from 'vitest';
import { moorageSchema, SETTING_KEYS } from '../../src/config/settings.js';
import { load, refusal } from './files.js';

const schema = createRequire(import.meta.url)('moorage/config.schema.json');
const isValid = (config) => new Validator(schema, '7').validate(config).valid;
const withServer = (entry) => ({ mcpServers: { a: { command: 'node', ...entry } } });

test('every setting is in the exported schema, with a description', () => {
  const described = ({ properties }) => Object.keys(properties).filter((key) => properties[key].description);
  expect(described(schema.definitions.server)).toEqual(expect.arrayContaining(SETTING_KEYS));
  expect(described(schema.properties.moorage.properties.defaults)).toEqual(SETTING_KEYS);
  expect(described(schema.properties.moorage)).toEqual(Object.keys(moorageSchema.shape));
});

test.each([
  withServer({ mode: 'shared', idleTimeout: '1.5s', callTimeout: 0, maxMessageBytes: '16 MiB', warm: 2 }),
  withServer({ args: ['--port', 80], env: { A: 1, B: null }, autoApprove: [], envFile: '.env' }),
  { $schema: './schema.json', servers: { '//': 'A comment', a: { type: 'http', url: '${env:URL}' } } },
  { mcpServers: { a: { url: 'https://example.com', oauth: { scopes: 'a b', callbackPort: 8080 } } } },
  { context_servers: { a: { command: { path: 'node', args: [] } } }, theme: 'dark' },
  { ...withServer({}), moorage: { defaults: { maxLifetime: '1h' }, allowedHosts: ['mcp.example.com'] } },
])('the schema and the reader both accept %j', (config) => {
  expect(isValid(config)).toBe(true);
  const { servers, unavailable } = load(config);
  expect([...servers, ...unavailable]).toHaveLength(1);
});

test.each([
  withServer({ mode: 'pooled' }),
  withServer({ idleTimeout: '5 weeks' }),
  withServer({ idleTimeout: -1 }),
  withServer({ maxQueuedBytes: '5m' }),
  withServer({ maxConnections: 0 }),
  withServer({ args: 'server.js' }),
  { ...withServer({}), moorage: { default: {} } },
  { ...withServer({}), moorage: { defaults: { idleTimout: 1 } } },
  { ...withServer({}), moorageFormat: 2 },
])('the schema and the reader both refuse %j', (config) => {
  expect(isValid(config)).toBe(false);
  refusal(() => load(config));
});
