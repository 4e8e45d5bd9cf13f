import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { MooragePlugin } from '../../src/temporal/index.js';

const mcpServers = { files: { command: 'never-started' } };

test.for([
  [undefined, 'either mcpServers or pool'],
  [{ mcpServers, pool: {} }, 'either mcpServers or pool'],
  [{ pool: { mcpServers } }, 'pool must come from createPool'],
  [{ mcpServers, mayRepeat: true }, 'mayRepeat'],
  [{ mcpServers, mayRepeat: async () => false }, 'not async'],
  [{ mcpServers, mcpConnectionIdleTimeout: '1 hour' }, 'idleTimeout'],
  [{ mcpServers, idleTimeout: '1h' }, 'idleTimeout belongs in'],
  [{ mcpServers, maxResultBytes: '1MiB' }, 'maxResultBytes'],
  [{ mcpServers, workerTimeout: '1s' }, 'workerTimeout'],
  [{ mcpServers, workerTimeout: 'soon' }, 'workerTimeout'],
])('the options %j are refused', ([options, words]) => {
  expect(() => new MooragePlugin(options)).toThrow(words);
});

test("a worker gets two activities for each server, and keeps its own and its heartbeats' throttle", () => {
  const own = { taskQueue: 'queue', activities: { mine() {} }, maxHeartbeatThrottleInterval: '5s' };
  const options = new MooragePlugin({ mcpServers }).configureWorker(own);
  expect(Object.keys(options.activities)).toEqual(['mine', 'files-listTools', 'files-callTool']);
  expect(options.maxHeartbeatThrottleInterval).toBe('5s');
});

test('a server that is still in mcpClients is refused', () => {
  const options = { taskQueue: 'queue', activities: { 'files-callTool'() {} } };
  expect(() => new MooragePlugin({ mcpServers }).configureWorker(options)).toThrow('mcpClients');
});

// From CommonJS, as many workers are. Temporal's packages are CommonJS too, so its cache shows them.
test.for([
  ['moorage', false],
  ['moorage/gateway', false],
  ['moorage/temporal', true],
])('requiring %s loads Temporal: %s', async ([entry, expected]) => {
  const script = `require(process.argv[1]);
    console.log(Object.keys(require.cache).some((path) => path.includes('@temporalio')));`;
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', script, entry], { cwd });
  expect(stdout.trim()).toBe(String(expected));
});
