import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createPool } from '../../src/index.js';
import { daemonFor } from '../support/cli.js';
import { fixture, scratch, textOf } from '../support/fixture.js';
import { gatewayFor } from '../support/gateway.js';
import { descendantsOf } from '../support/processes.js';
import { SDKS } from '../support/sdk-clients.js';
import { editor, many, site } from './harness.js';

const EVERYTHING = createRequire(import.meta.url).resolve(
  '@modelcontextprotocol/server-everything/dist/index.js',
);

test.each([
  ['isolated', 4],
  ['shared', 1],
])(
  'thirty clients list server-everything and three call it: %s, that takes %i processes',
  async (mode, count) => {
    const main = { command: process.execPath, args: [EVERYTHING], mode };
    const { connect, pids } = await gatewayFor({ main }, { catalogFolder: scratch() });
    const clients = await many(30, connect);
    const lists = await Promise.all(clients.map((client) => client.request('tools/list')));
    expect(pids()).toHaveLength(1);
    for (const client of clients.slice(0, 3))
      expect(textOf(await client.call('echo', { message: 'hi' }))).toBe('Echo: hi');
    const live = await clients[0].request('tools/list');
    for (const { result } of lists) expect(result).toEqual(live.result);
    expect(pids()).toHaveLength(count);
  },
);

test.each(SDKS)(
  'after a restart, all that the $name client sends at start-up starts no process',
  async (sdk) => {
    const { fill, start } = site();
    await fill({ sdk });
    const { editor, pids } = await start();
    const { tools, request, client } = await editor({ sdk });
    expect(client.getServerVersion()).toEqual({ name: 'listed', version: '1' });
    expect(await tools()).toEqual(['look']);
    for (const method of ['prompts/list', 'resources/list', 'resources/templates/list'])
      await expect(request(method)).rejects.toMatchObject({ code: -32601 });
    await request('ping');
    await request('logging/setLevel', { level: 'debug' });
    await expect(request('logging/setLevel', { level: 'loud' })).rejects.toMatchObject({ code: -32602 });
    expect(pids()).toEqual([]);
  },
);

test("the first call finds the client's own handshake, log level and roots in place", async () => {
  const { editor } = await site({ asksForRoots: true }).start();
  const { request, look, changes, tools } = await editor({ root: 'home' });
  await tools();
  await request('logging/setLevel', { level: 'error' });
  expect(await look()).toMatchObject({ client: 'test', level: 'error', roots: [{ name: 'home' }] });
  await tools();
  expect(changes()).toBe(0);
});

test("promise 2: the fill's process ends by itself", async () => {
  const { connect, living, pids } = await site().start();
  await connect();
  expect(pids()).toHaveLength(1);
  await expect.poll(living).toEqual([]);
});

test("at maxConnections, the fill's process gives way to a call", async () => {
  const { editor } = await site({}, { maxConnections: 1, acquireTimeout: '10s' }).start();
  expect(await (await editor()).look()).toMatchObject({ client: 'test' });
});

test("a server that cannot run twice starts for a call once the fill's process is gone", async () => {
  const { editor } = await site({ lockFile: join(scratch(), 'lock') }).start();
  expect(await (await editor()).look()).toMatchObject({ client: 'test' });
});

test('a server that does not start fails all who waited for the one fill, with its cause', async () => {
  const main = fixture({}, '--exit-at-start', 'no API key').config;
  const pool = createPool({ mcpServers: { main }, catalogFolder: scratch() });
  onTestFinished(() => pool.close());
  const opened = [];
  pool.subscribe((event) => event.type === 'connection.opened' && opened.push(event));
  const errors = await many(5, () => SDKS[0].connect(pool.transport('main')).catch((error) => error.message));
  expect(errors).toEqual(Array(5).fill(expect.stringContaining('no API key')));
  expect(opened).toHaveLength(1);
});

test('a paged list is served as one page, and a process takes the cursors that it made', async () => {
  const { editor, pids } = await site({ tools: ['look', 'b', 'c'], pageSize: 1 }).start();
  const { request, tools, look, changes } = await editor();
  const page = await request('tools/list');
  expect([page.tools.length, page.nextCursor, pids().length]).toEqual([3, undefined, 1]);
  await look();
  expect(await tools()).toEqual(['look', 'b', 'c']);
  expect(changes()).toBe(0);
});

test.each([{ filter: 'x' }, { _meta: { tenant: 'a' } }])(
  'a list with %j goes to the server',
  async (params) => {
    const { start, server } = site();
    await (await (await start()).connect()).request('tools/list', params);
    expect(server.received().at(-1)).toMatchObject({ method: 'tools/list', params });
  },
);

test('promise 6: what comes from the file is what the server wrote', async () => {
  const rawTool = '{"name":"ü😀","inputSchema":{"type":"object"},"x-id":9007199254740993}';
  const { start } = site({ rawTool });
  await (await start()).connect();
  const { connect, pids } = await start();
  const reply = await (await connect()).post({ jsonrpc: '2.0', id: 1, method: 'tools/list' }).done;
  expect(reply.text).toContain(rawTool);
  expect(pids()).toEqual([]);
});

test('under /mcp, a call starts only the server that it is for', async () => {
  const [a, b] = [site(), site({ tools: ['other'] })];
  const servers = { a: a.server.config, b: b.server.config };
  const options = { catalogFolder: a.catalogFolder };
  await (await editor(`${(await gatewayFor(servers, options)).gateway.url}/mcp`)).tools();
  const { gateway, eventsOf } = await gatewayFor(servers, options);
  const { tools, request, call } = await editor(`${gateway.url}/mcp`);
  await request('logging/setLevel', { level: 'debug' });
  await request('prompts/list');
  expect(await tools()).toEqual(['a__look', 'b__other']);
  expect(JSON.parse(textOf(await call('b__other')))).toMatchObject({ level: 'debug' });
  expect(eventsOf('connection.opened')).toMatchObject([{ server: 'b' }]);
});

test('with "catalog": false, a handshake starts the client\'s own process', async () => {
  const { start, server, files } = site({}, { catalog: false });
  await (await start()).connect();
  expect(server.received()[0].params.clientInfo.name).toBe('test');
  expect(files).toThrow('ENOENT');
});

test('moorage serve keeps a catalog in the state folder by default', async () => {
  const { server } = site();
  const options = { catalog: true, env: { MOORAGE_HOME: join(scratch(), 'home') } };
  await (await daemonFor(server.config, options)).connect();
  const second = await daemonFor(server.config, options);
  expect((await (await second.connect()).request('tools/list')).result.tools).toHaveLength(1);
  expect(descendantsOf(second.pid)).toEqual([]);
});

test("the fill's process closes for a reason of its own", async () => {
  const { editor, eventsOf } = await site().start();
  await (await editor()).look();
  await expect.poll(() => eventsOf('connection.closed')).toMatchObject([{ reason: 'listed' }]);
});
