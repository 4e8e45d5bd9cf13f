import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { ModernClient } from '../eras/modern-client.js';
import { eraServer } from '../eras/servers.js';
import { fixture, jsonOf, scratch, textOf } from '../support/fixture.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { HttpClient } from '../support/http-client.js';
import { isAlive } from '../support/processes.js';

async function operated(settings = {}, others = {}) {
  const server = fixture(settings);
  const started = await gatewayFor({ main: server.config, ...others });
  const send = (method: string, path: string) =>
    fetch(`${started.gateway.url}/api${path}`, {
      method,
      headers: { 'x-mcp-remote-auth': `Bearer ${TOKEN}` },
    });
  return { ...started, server, send, get: async (path: string) => (await send('GET', path)).json() };
}

test("status gives each server's true state, and no argument of its command", async () => {
  const broken = fixture({}, '--exit-at-start', 'no licence').config;
  const { get, connect } = await operated({}, { broken, off: { unavailable: 'KEY is not set' } });
  await expect(connect('broken')).rejects.toThrow();
  await expect
    .poll(async () => (await get('/status')).servers)
    .toMatchObject([
      { name: 'main', state: 'stopped', target: process.execPath, path: '/mcp/main' },
      {
        state: 'failing',
        problem: expect.stringContaining('no licence'),
        lastExit: { reason: 'start-failed' },
      },
      { name: 'off', state: 'unavailable', problem: 'KEY is not set' },
    ]);
  expect(JSON.stringify(await get('/status'))).not.toContain('--exit-at-start');
});

test('a kill fails the running call, counts as the news of lost state, and ends the timeline', async () => {
  const { get, send, connect, server } = await operated();
  const client = await connect();
  await client.call('count');
  const running = client.call('wait', { name: 'never' }).catch((error) => error);
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  const [{ id, pid, leases }] = (await get('/connections')).items;
  expect(leases).toContainEqual(expect.objectContaining({ kind: 'call', work: 'tools/call wait' }));
  expect((await send('DELETE', `/connections/${id}`)).status).toBe(204);
  expect(await running).toMatchObject({
    message: expect.stringContaining('killed'),
    data: { outcome: 'unknown' },
  });
  await expect
    .poll(async () => (await get('/connections')).items)
    .toMatchObject([{ id, state: 'closed', ending: { reason: 'killed' } }]);
  expect((await get('/connections')).items[0].timeline.map(({ state }) => state)).toEqual([
    'starting',
    'busy',
    'closing',
    'closed',
  ]);
  expect([isAlive(pid), textOf(await client.call('count'))]).toEqual([false, '1']);
});

test('a session is listed without its id, and once ended gives 404 and frees its process', async () => {
  const { get, send, connect } = await operated();
  const client = await connect();
  const { pid } = jsonOf(await client.call('inspect'));
  const page = await get('/sessions');
  expect(page).toMatchObject({ total: 1, items: [{ server: 'main', front: 'http', state: 'detached' }] });
  expect(page.items[0].reapsAt).toBeGreaterThan(page.now);
  expect(JSON.stringify(page)).not.toContain(client.sessionId);
  await send('DELETE', `/sessions/${page.items[0].label}`);
  expect((await client.start('count').done).status).toBe(404);
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test('promise 1: a pause lets a running call finish, and a call that waits too long never runs', async () => {
  const { send, connect, server } = await operated({ acquireTimeout: 100 });
  const client = await connect();
  const running = client.call('sleep', { ms: 400 });
  await expect.poll(() => server.calls('sleep')).toHaveLength(1);
  await send('POST', '/servers/main/pause');
  await expect(client.call('count')).rejects.toMatchObject({
    message: expect.stringContaining('paused'),
    data: { outcome: 'not-sent' },
  });
  expect(jsonOf(await running).pid).toBe(server.pids()[0]);
  expect(server.calls('count')).toEqual([]);
});

test('calls are listed while someone looks, and their payloads only during a capture', async () => {
  const { get, send, connect } = await operated();
  const client = await connect();
  await get('/calls');
  await client.call('echo', { text: 'private' });
  await client.call('fail').catch(() => {});
  await send('PUT', '/capture');
  await client.call('big', { bytes: 200_000 });
  const { items, next } = await get('/calls');
  expect(items).toMatchObject([
    { name: 'echo', outcome: 'ok', hasPayloads: false },
    { name: 'fail', outcome: 'error' },
    { name: 'big', hasPayloads: true },
  ]);
  expect((await get('/calls?outcome=error')).items).toHaveLength(1);
  expect((await get(`/calls?after=${next}`)).items).toEqual([]);
  expect((await get(`/calls/${next}`)).response).toHaveLength(64 * 1024);
  await send('DELETE', '/capture');
  expect((await send('GET', `/calls/${next}`)).status).toBe(404);
  const total = async (key) =>
    (await get('/series?server=main')).reduce((sum, sample) => sum + sample[key], 0);
  await expect.poll(async () => [await total('calls'), await total('errors')]).toEqual([3, 1]);
});

test.each(['/mcp/main', '/mcp'])("a captured response on %s carries the client's id", async (path) => {
  const { get, send, gateway } = await operated();
  const client = await new HttpClient(gateway.url + path, TOKEN).handshake();
  await send('PUT', '/capture');
  const params = `{"name":"${path === '/mcp' ? 'main__' : ''}echo","arguments":{}}`;
  await client.post(`{"jsonrpc":"2.0","id":"mine","method":"tools/call","params":${params}}`).answer();
  const { request, response } = await get(`/calls/${(await get('/calls')).items.at(-1).seq}`);
  expect([JSON.parse(request).id, JSON.parse(response).id]).toEqual(['mine', 'mine']);
});

test('a failure and its payloads outlast any number of calls that succeed', async () => {
  const { get, send, connect } = await operated();
  const client = await connect();
  await send('PUT', '/capture');
  await client.call('fail').catch(() => {});
  const pings = Array.from({ length: 100 }, (_, id) => ({ jsonrpc: '2.0', id, method: 'ping' }));
  for (let n = 0; n < 21; n++) await client.post(JSON.stringify(pings)).done;
  expect((await get('/calls?q=fail')).items).toEqual([]);
  const { items, next } = await get('/calls?outcome=error');
  expect(items).toMatchObject([{ name: 'fail', code: expect.stringMatching(/^-\d+$/), hasPayloads: true }]);
  expect((await get(`/calls/${items[0].seq}`)).response).toContain('error');
  await client.call('fail').catch(() => {});
  expect(await get(`/calls?outcome=error&after=${next}`)).toMatchObject({ missed: 0, items: [{}] });
});

test("a tool's own error counts as one, and a resource is named without its secrets", async () => {
  const files = {
    command: process.execPath,
    args: [resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js'), scratch()],
  };
  const { get, connect } = await operated({}, { files });
  const client = await connect('files');
  await get('/calls');
  expect(await client.call('read_text_file', { path: 'nowhere' })).toMatchObject({ isError: true });
  const params = { uri: 'db://me:hunter2@host/table?key=hunter2' };
  await client.post(JSON.stringify({ jsonrpc: '2.0', id: 'r', method: 'resources/read', params })).done;
  expect((await get('/calls')).items).toMatchObject([{ outcome: 'tool_error' }, { name: 'db://host/table' }]);
  const errors = async () => (await get('/series')).reduce((sum, sample) => sum + sample.errors, 0);
  await expect.poll(errors).toBe(2);
});

test('a subscription is listed when it ends, but its length is no latency', async () => {
  const { config } = await eraServer('modern');
  const { get, gateway } = await operated({}, { modern: config });
  const client = new ModernClient(gateway.urlOf('modern'));
  await get('/calls');
  (await client.listen({ toolsListChanged: true })).drop();
  await expect.poll(async () => (await get('/calls?q=listen')).items).toHaveLength(1);
  const [{ at }] = (await get('/calls')).items;
  await expect.poll(async () => (await get('/series')).at(-1)?.at ?? 0).toBeGreaterThan(at - 1000);
  expect((await get('/series')).filter(({ p99Ms }) => p99Ms !== undefined)).toEqual([]);
});

test('a spare shows no countdown, since it never idles out', async () => {
  const { get } = await operated({ warm: 1 });
  await expect.poll(async () => (await get('/connections')).items).toMatchObject([{ state: 'idle' }]);
  expect((await get('/connections')).items[0].evictsAt).toBeUndefined();
});

test('a bad request is refused with its cause', async () => {
  const { send } = await operated();
  for (const [method, path, status, cause] of [
    ['GET', '/sessions?limit=many', 400, 'limit'],
    ['GET', '/calls?outcome=bad', 400, 'tool_error'],
    ['POST', '/servers/other/restart', 404, 'Configured'],
    ['DELETE', '/connections/7', 404, 'connection'],
    ['POST', '/reload', 409, 'no config file'],
    ['GET', '/elsewhere', 404, 'route'],
  ]) {
    const response = await send(method, path);
    expect([response.status, (await response.json()).error.message]).toEqual([
      status,
      expect.stringContaining(cause),
    ]);
  }
});
