import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { logEvents } from '../../src/cli/log.js';
import { configFile, startDaemon } from '../support/cli.js';
import { fixture, scratch } from '../support/fixture.js';
import { gatewayWithFixture, TOKEN } from '../support/gateway.js';
import { parseLines, scrape } from './harness.js';

/** A daemon whose log nobody reads, with more of it than fits. Each line holds the server's long name. */
async function flooded() {
  const name = 'n'.repeat(8000);
  const daemon = await startDaemon([
    '--metrics',
    '--config',
    configFile({ mcpServers: { [name]: fixture().config } }),
  ]);
  daemon.child.stderr.pause();
  const client = await daemon.connect(`/mcp/${name}`);
  await client.call('raw', { pieces: [`${'noise\n'.repeat(800)}{"jsonrpc":"2.0","id":$ID,"result":{}}\n`] });
  await client.call('echo');
  const dropped = (await scrape(daemon)).sum('log_lines_dropped_total', { log: 'main' });
  expect(dropped).toBeGreaterThan(0);
  return { daemon, dropped };
}

test('promise 5: a log that is not read stalls no call, and says how many lines it dropped', async () => {
  const { daemon, dropped } = await flooded();
  daemon.child.stderr.resume();
  await expect.poll(() => daemon.output.stderr.endsWith('"log.dropped"}\n')).toBe(true);
  expect(daemon.logs().at(-1)).toMatchObject({ level: 'warn', count: dropped });
  expect(daemon.logs().filter(({ line }) => line === 'noise').length + dropped).toBe(800);
});

test('a log that is never read does not keep the daemon from exiting, and stdout hears of the loss', async () => {
  const { daemon, dropped } = await flooded();
  daemon.child.kill('SIGTERM');
  expect(await once(daemon.child, 'exit')).toEqual([0, null]);
  daemon.child.stderr.resume();
  const { stdout } = await daemon.exited;
  expect(JSON.parse(stdout.trimEnd().split('\n').at(-1)).count).toBeGreaterThan(dropped);
});

test('a log whose reader has left does not stop the daemon', async () => {
  const daemon = await startDaemon(['--config', configFile({ mcpServers: { main: fixture().config } })]);
  daemon.child.stderr.destroy();
  expect(await (await daemon.connect()).call('echo')).toHaveProperty('content');
  daemon.child.kill('SIGTERM');
  expect(await daemon.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('log.dropped') });
});

test("a server's secret is masked, whichever way it reaches the log", async () => {
  const site = await gatewayWithFixture({ mode: 'shared', env: { API_KEY: 'sk-very-secret' } });
  const client = await site.connect();
  // With two users of the process, nobody can be given its log message.
  await (await site.connect()).call('echo');
  const stray = '{"jsonrpc":"2.0","id":"stray","result":{"key":"sk-very-secret"}}\n';
  await client.call('raw', {
    pieces: ['sk-very-secret\n', stray, '{"jsonrpc":"2.0","id":$ID,"result":{}}\n'],
  });
  await client.call('later', {
    ms: 50,
    tool: 'emit',
    args: { params: { level: 'info', data: 'sk-very-secret' } },
  });
  await expect.poll(() => site.eventsOf('server.log')).toHaveLength(3);
  for (const { line } of site.eventsOf('server.log')) expect(line).toContain('***');
});

test('no field of a log line is unbounded', () => {
  const lines = [];
  const log = logEvents({ info: (fields) => lines.push(JSON.stringify(fields)) });
  const long = 'x'.repeat(100_000);
  log({ type: 'config.reloaded', server: long, changed: Array(1000).fill(long) });
  expect(lines[0].length).toBeLessThan(32_000);
});

test('by default, neither prom-client nor OpenTelemetry is loaded, and the log holds no token or session id', async () => {
  const cwd = scratch();
  writeFileSync(
    join(cwd, 'loaded.cjs'),
    "process.on('exit', () => console.log(Object.keys(require.cache).join()));",
  );
  const config = configFile({ mcpServers: { main: fixture().config } });
  const daemon = await startDaemon(['--config', config], {
    cwd,
    env: { NODE_OPTIONS: '--require ./loaded.cjs' },
  });
  const client = await daemon.connect();
  await client.call('echo', { text: 'private' });
  daemon.child.kill('SIGTERM');
  const { stdout, stderr } = await daemon.exited;
  expect(stdout).toContain('pino');
  expect(stdout).not.toMatch(/prom-client|opentelemetry/);
  expect(stderr).not.toMatch(new RegExp(`private|${TOKEN}|${client.sessionId}`));
  expect(parseLines(stderr).map(({ msg }) => msg)).toContain('connection.closed');
});
