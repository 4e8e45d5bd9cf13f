import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ERAS, member, merged } from '../merge/site.js';
import { configFile, startDaemon } from '../support/cli.js';
import { fixture, scratch } from '../support/fixture.js';
import { gatewayFor, gatewayWithFixture } from '../support/gateway.js';
import { http } from '../support/http.js';
import { HttpClient } from '../support/http-client.js';
import { get, scrape } from './harness.js';

const metrics = true;
const CALL = { server: 'main', method: 'tools/call' };

test('the first scrape shows every call since the start, by its outcome', async () => {
  const { gateway, connect, server } = await gatewayWithFixture({}, { metrics });
  const client = await connect();
  const answerWith = (result) =>
    client.call('raw', { pieces: [`{"jsonrpc":"2.0","id":$ID,"result":${result}}\n`] });
  await client.call('sleep', { ms: 30 });
  await client.call('echo', { isError: true });
  await answerWith('{"content":[], "isError" : true}');
  await answerWith(`{"content":[{"type":"text","text":"${'x'.repeat(20_000)}"}],"isError":true}`);
  await client.call('fail').catch(() => {});
  client.post({ jsonrpc: '2.0', id: 'w', method: 'tools/call', params: { name: 'wait' } });
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  await client.notify('notifications/cancelled', { requestId: 'w' });
  await client.call('crash').catch(() => {});

  const { sum, text } = await scrape(gateway);
  const outcomes = ['ok', 'tool_error', 'error', 'cancelled', 'failed'];
  expect(outcomes.map((outcome) => sum('calls_total', { ...CALL, outcome }))).toEqual([2, 2, 1, 1, 1]);
  expect(sum('call_failures_total', { code: 'SERVER_EXITED' })).toBe(1);
  expect(sum('call_duration_seconds_count', CALL)).toBe(7);
  expect(sum('call_duration_seconds_bucket', { ...CALL, le: '+Inf' })).toBe(7);
  expect(sum('call_duration_seconds_bucket', { ...CALL, le: '0.025' })).toBeLessThan(7);
  expect(sum('call_duration_seconds_sum', CALL)).toBeGreaterThan(0.025);
  expect([sum('connections_opened_total'), sum('sessions_opened_total')]).toEqual([1, 1]);
  expect(text).toMatch(/^process_resident_memory_bytes \d+$/m);
  await expect
    .poll(async () => (await scrape(gateway)).sum('connections_closed_total', { reason: 'died' }))
    .toBe(1);
});

test('leases, waits and connections', async () => {
  const site = await gatewayWithFixture({ maxConcurrency: 1 }, { metrics });
  const client = await site.connect();
  const waitsAtStart = (await scrape(site.gateway)).sum('lease_wait_seconds_count');
  client.post({ jsonrpc: '2.0', id: 'w', method: 'tools/call', params: { name: 'wait' } });
  await expect.poll(() => site.server.calls('wait')).toHaveLength(1);
  const second = client.call('echo');
  await expect.poll(async () => (await scrape(site.gateway)).sum('leases', { state: 'waiting' })).toBe(1);
  const { sum } = await scrape(site.gateway);
  expect(sum('leases', { server: 'main', kind: 'call', state: 'held' })).toBe(1);
  expect([sum('connections', { state: 'busy' }), sum('connections'), sum('max_connections')]).toEqual([
    1, 1, 64,
  ]);

  await client.notify('notifications/cancelled', { requestId: 'w' });
  await second;
  expect((await scrape(site.gateway)).sum('lease_wait_seconds_count')).toBe(waitsAtStart + 1);
});

test('dropped events and reaped sessions', async () => {
  const site = await gatewayWithFixture({ maxQueuedEvents: 5 }, { metrics });
  const client = await site.connect();
  await client.call('emit', { method: 'notifications/tools/list_changed', count: 25 });
  await client.listen();
  await expect.poll(async () => (await scrape(site.gateway)).sum('events_dropped_total')).toBe(20);

  const brief = await gatewayWithFixture({ detachGrace: 300 }, { metrics });
  await brief.connect();
  await expect.poll(() => brief.sessions().dormant).toBe(1);
  const { sum } = await scrape(brief.gateway);
  expect([sum('sessions_reaped_total', { server: 'main' }), sum('sessions', { state: 'dormant' })]).toEqual([
    1, 1,
  ]);
});

test('invented methods and servers add no series', async () => {
  const { gateway, connect } = await gatewayWithFixture({}, { metrics });
  const client = await connect();
  for (let n = 0; n < 20; n++) await client.request(`invented/${n}"\n`);
  const { command, args } = fixture().config;
  const page = new HttpClient(`${gateway.url}/api/mcp/connect`, gateway.token);
  expect((await page.post({ config: { type: 'stdio', command, args } }).done).status).toBe(200);

  const { samples, sum } = await scrape(gateway);
  const valuesOf = (label: string) =>
    [...new Set(samples.flatMap(({ labels }) => labels[label] ?? []))].sort();
  expect(valuesOf('method')).toEqual(['_OTHER', 'initialize']);
  expect(valuesOf('server')).toEqual(['*', '_OTHER', 'main']);
  expect(sum('calls_total', { method: '_OTHER' })).toBe(20);
  expect(sum('sessions_opened_total', { server: '_OTHER' })).toBe(1);
  expect(sum('connections', { server: '_OTHER' })).toBe(1);
});

test('what the catalog answers is counted once', async () => {
  const catalogFolder = scratch();
  const site = await gatewayFor({ main: fixture().config }, { catalogFolder, moorage: { metrics } });
  const list = async () => (await site.connect()).request('tools/list');
  let lists = 0;
  const startsFor = async () => {
    const before = site.pids().length;
    lists++;
    await list();
    return site.pids().length - before;
  };
  await expect.poll(startsFor).toBe(0);
  const { sum } = await scrape(site.gateway);
  expect([sum('calls_total', { method: 'tools/list' }), sum('calls_total')]).toEqual([lists, 2 * lists]);
});

test.each(ERAS)('each request of a %s client to /mcp is counted once', async (era) => {
  const servers = { a: await member('a', 'legacy'), b: await member('b', 'modern') };
  const site = await merged(era, servers, { mergeTimeout: '20s', metrics });
  await site.tools();
  await site.client.call('b__echo');
  await site.client.call('nobody__echo').catch(() => {});

  const { sum } = await scrape(site.gateway);
  expect(sum('calls_total', { server: '*', method: 'tools/list', outcome: 'ok' })).toBe(1);
  expect(sum('calls_total', { server: 'b', method: 'tools/call', outcome: 'ok' })).toBe(1);
  expect(sum('calls_total', { server: '*', method: 'tools/call', outcome: 'error' })).toBe(1);
  expect(sum('calls_total')).toBe(era === 'legacy' ? 4 : 3);
});

test('a scrape needs the right, and refusals at a limit are counted', async () => {
  const sha256 = (token: string) => createHash('sha256').update(token).digest('hex');
  const [scraper, user] = ['scraper-'.repeat(6), 'user-'.repeat(9)];
  const tokens = {
    prometheus: { sha256: sha256(scraper), metrics },
    ada: { sha256: sha256(user), servers: '*', limits: { maxSessions: 1 } },
  };
  const { gateway } = await gatewayWithFixture({}, { metrics, tokens });
  const connect = () => new HttpClient(gateway.urlOf('main'), user).handshake();
  await connect();
  for (let n = 0; n < 3; n++) await expect(connect()).rejects.toThrow('maxSessions');

  expect((await http(`${gateway.url}/metrics`)).status).toBe(401);
  expect((await get(`${gateway.url}/metrics`, user)).status).toBe(403);
  const { sum } = await scrape(gateway, scraper);
  expect(sum('limit_refusals_total', { limit: 'maxSessions', of: 'principal' })).toBe(3);
  expect(sum('limit_refusals_total')).toBe(3);
});

test('a reload switches metrics on, keeps the counts, and drops the series of a removed server', async () => {
  const [main, extra] = [fixture().config, fixture().config];
  const { gateway, connect } = await gatewayFor({ main, extra });
  expect(await get(`${gateway.url}/metrics`)).toMatchObject({
    status: 404,
    text: expect.stringContaining('--metrics'),
  });
  gateway.reload({ mcpServers: { main, extra }, moorage: { metrics } });
  await (await connect()).call('echo');
  expect((await scrape(gateway)).text).toContain('"extra"');

  gateway.reload({ mcpServers: { main }, moorage: { metrics } });
  const { sum, text } = await scrape(gateway);
  expect(sum('calls_total', CALL)).toBe(1);
  expect(text).not.toContain('"extra"');
});

test('/readyz is public, and turns false as the drain begins', async () => {
  const { gateway, connect, server } = await gatewayWithFixture({}, { metrics });
  const probe = async (path: string) =>
    (await http(gateway.url + path, { headers: { Host: 'pod.internal' } })).status;
  expect(await probe('/readyz')).toBe(200);
  (await connect()).start('wait');
  await expect.poll(() => server.calls('wait')).toHaveLength(1);

  void gateway.close();
  expect([await probe('/readyz'), await probe('/healthz')]).toEqual([503, 200]);
  expect((await scrape(gateway)).text).toContain('moorage_ready 0');
});

test('the manual lists exactly the metrics that there are', async () => {
  const { gateway } = await gatewayWithFixture({}, { metrics });
  const names = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, name]) => name).sort();
  const manual = readFileSync(new URL('../../docs/observation.md', import.meta.url), 'utf8');
  expect(names(manual, /^\| `(moorage_\w+)`/gm)).toEqual(
    names((await scrape(gateway)).text, /^# TYPE (moorage_\w+)/gm),
  );
});

test('--metrics outlasts a reload of the file', async () => {
  const main = fixture().config;
  const file = configFile({ mcpServers: { main } });
  const daemon = await startDaemon(['--metrics', '--config', file]);
  writeFileSync(file, JSON.stringify({ mcpServers: { main, added: main } }));
  daemon.child.kill('SIGHUP');
  await expect.poll(async () => (await scrape(daemon)).text).toContain('server="added"');
});
