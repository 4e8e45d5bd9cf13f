import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync, readFileSync, readSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { configFile, startDaemon } from '../support/cli.js';
import { FIXTURE, fixture, scratch } from '../support/fixture.js';
import { gatewayFor, gatewayWithFixture } from '../support/gateway.js';
import { HttpClient } from '../support/http-client.js';
import { flood, linesOf, parseLines, scrape, TRACE_ID, TRACEPARENT } from './harness.js';

/** A named pipe, with a reader that takes nothing until asked. */
function pipe() {
  const path = join(scratch(), 'audit');
  execFileSync('mkfifo', [path]);
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const buffer = Buffer.alloc(1 << 16);
  let text = '';
  const read = () => {
    try {
      text += buffer.toString('latin1', 0, readSync(fd, buffer));
    } catch (error) {
      if (error.code !== 'EAGAIN') throw error;
    }
    return text;
  };
  return { path, read, close: () => closeSync(fd) };
}

test('one line for each call, with no payload and no secret', async () => {
  const auditLog = join(scratch(), 'audit.log');
  const { gateway } = await gatewayWithFixture({}, { auditLog });
  const client = await new HttpClient(`${gateway.url}/mcp`, gateway.token).handshake();
  const _meta = { traceparent: TRACEPARENT };
  await client.request('tools/call', { name: 'main__echo', arguments: { text: 'private' }, _meta });
  await client.call('main__fail', { message: 'private' }).catch(() => {});
  await client.request('resources/subscribe', { uri: 'postgres://ada:pri@va#te@db/users?key=private' });
  await client.request('resources/read', { uri: 'data:text/plain,private' });
  await client.request(`forged\n${'x'.repeat(10_000)}`);
  await gateway.close();

  const lines = linesOf(auditLog);
  expect(lines).toMatchObject([
    { format: 1, msg: 'call', server: '*', method: 'initialize', outcome: 'ok' },
    { server: 'main', method: 'tools/call', name: 'echo', outcome: 'ok', traceId: TRACE_ID },
    { server: 'main', name: 'fail', outcome: 'error', code: '-32602' },
    { uri: 'postgres://db/users' },
    { uri: 'data:' },
    { method: `forged\n${'x'.repeat(193)}…` },
  ]);
  expect(lines[1].client).toBe(`session ${client.sessionId.slice(0, 8)}`);
  expect(readFileSync(auditLog, 'utf8')).not.toMatch(
    new RegExp(`private|${client.sessionId}|${gateway.token}`),
  );
  expect(statSync(auditLog).mode & 0o777).toBe(0o600);
});

test('a call that the drain cuts off has its line too', async () => {
  const auditLog = join(scratch(), 'audit.log');
  const { gateway, connect, server } = await gatewayWithFixture({}, { auditLog });
  (await connect()).start('wait');
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  await gateway.close({ drainTimeout: 0 });
  expect(linesOf(auditLog).at(-1)).toMatchObject({ name: 'wait', outcome: 'failed', code: 'CLOSED' });
});

test('a file that cannot be written refuses the start, or the reload', async () => {
  const mcpServers = { main: fixture().config };
  const moorage = { auditLog: join(scratch(), 'missing', 'audit.log') };
  await expect(gatewayFor(mcpServers, { moorage })).rejects.toThrow(/auditLog cannot be opened: ENOENT/);

  const auditLog = join(scratch(), 'audit.log');
  const { gateway, connect } = await gatewayFor(mcpServers, { moorage: { auditLog } });
  expect(() => gateway.reload({ mcpServers, moorage })).toThrow('auditLog');
  await connect();
  await expect.poll(() => linesOf(auditLog)).toHaveLength(1);
});

test.each(['a file', 'a command'])('SIGHUP opens a rotated file again, when serving %s', async (what) => {
  const config = configFile({
    mcpServers: { default: fixture().config },
    moorage: { auditLog: 'audit.log' },
  });
  const cwd = dirname(config);
  const file = join(cwd, 'audit.log');
  const args =
    what === 'a file' ? ['--config', config] : ['--audit-log', file, '--', process.execPath, FIXTURE];
  const daemon = await startDaemon(args, { cwd });
  const client = await daemon.connect('/mcp/default');
  renameSync(file, `${file}.1`);
  daemon.child.kill('SIGHUP');
  await expect.poll(() => statSync(file).size).toBe(0);
  await client.call('echo');
  daemon.child.kill('SIGTERM');
  await daemon.exited;
  expect([...linesOf(`${file}.1`), '|', ...linesOf(file)]).toMatchObject([
    { method: 'initialize' },
    '|',
    { name: 'echo' },
  ]);
});

test('promise 5: a stalled audit log stalls no call, and every line is written or counted', async () => {
  const { path, read, close } = pipe();
  const site = await gatewayWithFixture({}, { auditLog: path, metrics: true });
  const client = await new HttpClient(`${site.gateway.url}/mcp`, site.gateway.token).handshake({
    protocolVersion: '2025-03-26',
  });
  await flood(client, 6000, '✗'.repeat(200));
  expect(site.eventsOf('audit.failing')).toHaveLength(1);
  const dropped = (await scrape(site.gateway)).sum('log_lines_dropped_total', { log: 'audit' });
  expect(dropped).toBeGreaterThan(0);

  await expect
    .poll(() => read().endsWith(`"count":${dropped}}\n`), { interval: 2, timeout: 30_000 })
    .toBe(true);
  const lines = parseLines(read());
  expect(lines.pop()).toMatchObject({ msg: 'audit.dropped' });
  expect(lines.length + dropped).toBe(6001);
  expect(site.eventsOf('audit.dropped')).toMatchObject([{ count: dropped }]);
  close();
}, 60_000);

test('promise 5: lines that could not be written by the end are reported', async () => {
  const { path, close } = pipe();
  const site = await gatewayWithFixture({}, { auditLog: path });
  close();
  await (await site.connect()).call('echo');
  await expect
    .poll(() => site.eventsOf('audit.failing'))
    .toMatchObject([{ error: expect.stringContaining('EPIPE') }]);
  await site.gateway.close();
  expect(site.eventsOf('audit.dropped')).toMatchObject([{ count: 2 }]);
});

test('--audit-log stdout', async () => {
  const daemon = await startDaemon(['--audit-log', 'stdout', '--', process.execPath, FIXTURE]);
  await (await daemon.connect('/mcp')).call('echo');
  daemon.child.kill('SIGTERM');
  const { stdout } = await daemon.exited;
  expect(parseLines(stdout.slice(stdout.indexOf('{"format"')))).toMatchObject([
    { method: 'initialize' },
    { name: 'echo' },
  ]);
});
