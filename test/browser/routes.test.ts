import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { http } from '../support/http.js';
import { answerOn, apiOf, browserGateway, dataIn, eventOn } from './api.js';

const NO_TOKEN = { 'x-mcp-remote-auth': undefined };
const problemOf = ({ status, messages }) => `${status} ${messages[0].error.message}`;

test('connect, send, events and disconnect, in the documented form', async () => {
  const { gateway, post, living } = await browserGateway();
  const { messages } = await post('connect', { server: 'main' });
  expect(messages).toEqual([{ sessionId: expect.any(String) }]);
  const [{ sessionId }] = messages;
  await post('send', { sessionId, message: { jsonrpc: '2.0', id: 'a', method: 'ping' } });
  const response = await fetch(`${gateway.url}/api/mcp/events?sessionId=${sessionId}`, {
    headers: { Authorization: `Bearer ${TOKEN}` },
  });

  for (const _ of [1, 2]) expect((await post('disconnect', { sessionId })).status).toBe(200);
  const [start, event, rest] = (await response.text()).split('\n\n');
  expect([start, rest]).toEqual(['id: 0.0', '']);
  const [id, name, data] = event.split('\n');
  expect([id, name]).toEqual(['id: 0.1', 'event: message']);
  expect(JSON.parse(data.slice('data: '.length))).toEqual({
    type: 'message',
    data: { jsonrpc: '2.0', id: 'a', result: {} },
  });
  await expect.poll(living).toEqual([]);
  expect((await post('send', { sessionId, message: { jsonrpc: '2.0', method: 'x' } })).status).toBe(404);
});

test('promise 6: a message passes the browser API unchanged', async () => {
  const { open, post } = await browserGateway();
  const { session, stream } = await open();
  const params = '{"name":"mirror","arguments":{"n":9007199254740993,"s":"é😀"},"unknown":1}';
  const message = `{"jsonrpc":"2.0",\n"id":7,"method":"tools/call","params":${params}}`;
  await post('send', `{\n"message": ${message}, "sessionId": "${session.id}"}`);
  await answerOn(stream, 7);
  expect(stream.events.at(-1).data).toContain(params);
});

test('promise 4: a message that is posted twice under one key runs once', async () => {
  const { open, post, server } = await browserGateway();
  const { session, stream } = await open();
  const message = { jsonrpc: '2.0', id: 'a', method: 'tools/call', params: { name: 'count' } };
  for (const key of ['one', 'two', 'one'])
    expect((await post('send', { sessionId: session.id, key, message })).status).toBe(202);
  await answerOn(stream, await session.call('echo'));
  expect(server.calls('count')).toHaveLength(2);
});

test('every route wants the token in a header', async () => {
  const { post, events, connect } = await browserGateway();
  const { id } = await connect();
  for (const route of ['connect', 'send', 'disconnect', 'login'])
    expect((await post(`${route}?token=${TOKEN}`, { sessionId: id, token: TOKEN }, NO_TOKEN)).status).toBe(
      401,
    );
  expect((await events(`sessionId=${id}&token=${TOKEN}`, NO_TOKEN)).status).toBe(401);
  expect((await events(`sessionId=${id}`, { 'x-mcp-remote-auth': 'Bearer wrong' })).status).toBe(401);
  expect((await events(`sessionId=${id}`, { ...NO_TOKEN, Authorization: `Bearer ${TOKEN}` })).status).toBe(
    200,
  );
});

test('bad input is refused with its cause, and the session survives', async () => {
  const { open, post, events, connect } = await browserGateway({ maxMessageBytes: 2000 });
  const { session, stream } = await open();
  const sessionId = session.id;
  const sized = (bytes) => ({ sessionId, message: { jsonrpc: '2.0', method: 'x'.repeat(bytes) } });
  for (const [route, body, problem] of [
    ['connect', {}, /^400 .*"server" or "config"/],
    ['connect', { server: 'main', config: {} }, /^400 .*"server" or "config"/],
    ['connect', { server: 5 }, /^400 .*"server", a string/],
    ['connect', { server: 'other' }, /^404 There is no server "other"/],
    ['connect', { config: { command: 5 } }, /^400 .*command/],
    ['connect', '[]', /^400 .*JSON object/],
    ['connect', `{"server":${'['.repeat(50_000)}`, /^400 .*nested too deeply/],
    ['send', '{"sessionId":', /^400 .*not valid JSON/],
    ['send', '', /^400 .*JSON object/],
    ['send', { sessionId }, /^400 .*"message"/],
    ['send', { sessionId, message: { id: 1 } }, /^400 .*jsonrpc/],
    ['send', { ...sized(1), key: 'k'.repeat(65) }, /^400 .*"key"/],
    ['send', sized(3000), /^413 .*maxMessageBytes \(2000\)/],
    ['send', sized(300_000), /^413 .*maxMessageBytes/],
    ['disconnect', {}, /^400 .*"sessionId"/],
    ['events', {}, /^405 Use GET/],
    ['other', {}, /^404 No such route/],
  ])
    expect(problemOf(await post(route, body))).toMatch(problem);
  for (const query of ['', 'sessions=a:b', 'sessions=a%22', `sessions=${Array(101).fill('a')}`])
    expect((await events(query)).status).toBe(400);
  expect((await (await connect()).listen('1.0')).status).toBe(400);
  expect((await events('sessionId=none')).status).toBe(404);
  await answerOn(stream, await session.call('echo'));
});

test('a session of another front cannot be reached', async () => {
  const rig = await gatewayFor({ main: fixture().config });
  const client = await rig.connect();
  const { post, events } = apiOf(rig.gateway);
  expect(client.sessionId).toBeTypeOf('string');
  expect((await events(`sessionId=${client.sessionId}`)).status).toBe(404);
  await post('disconnect', { sessionId: client.sessionId });
  expect(rig.sessions().live).toBe(1);
});

test('no other front can reach a browser session', async () => {
  const { gateway, open } = await browserGateway();
  const { session, stream } = await open();
  const headers = {
    Authorization: `Bearer ${TOKEN}`,
    'Content-Type': 'application/json',
    'Mcp-Session-Id': session.id,
  };
  const body = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
  for (const [path, request] of [
    ['/mcp/main', { method: 'POST', body }],
    ['/mcp/main', { method: 'DELETE' }],
    [`/sse/main?sessionId=${session.id}`, { method: 'POST', body }],
  ])
    expect((await http(gateway.url + path, { ...request, headers })).status).toBe(404);
  await answerOn(stream, await session.call('echo'));
});

test('a page of an allowed origin gets its preflight answered, and no other does', async () => {
  const origin = 'https://app.example.com';
  const { gateway } = await gatewayFor({}, { moorage: { allowedOrigins: [origin] } });
  const preflight = (Origin) =>
    http(`${gateway.url}/api/mcp/send`, { method: 'OPTIONS', headers: { Origin } });
  expect((await preflight(origin)).headers).toMatchObject({
    'access-control-allow-origin': origin,
    'access-control-allow-headers': expect.stringContaining('x-mcp-remote-auth'),
  });
  const refused = await preflight('https://other.example.com');
  expect([refused.status, refused.headers['access-control-allow-origin']]).toEqual([403, undefined]);
});

test('a server from { config } gets the defaults, and leaves with its session', async () => {
  const { gateway, living } = await gatewayFor({}, { moorage: { defaults: { excludeTools: ['count'] } } });
  const { session, stream } = await apiOf(gateway).open({ config: fixture().config });
  expect(await answerOn(stream, await session.call('echo'))).toHaveProperty('result');
  expect(await answerOn(stream, await session.call('count'))).toHaveProperty('error');
  expect(living()).toHaveLength(1);
  await session.disconnect();
  await expect.poll(living).toEqual([]);
  const servers = async () =>
    (await http(`${gateway.url}/api/status`, { headers: { Authorization: `Bearer ${TOKEN}` } })).messages[0]
      .servers;
  await expect.poll(servers).toEqual([]);
});

test('{ config } is refused without a token, and off loopback without the setting', async () => {
  const body = { config: fixture().config };
  const open = await gatewayFor({}, { auth: false });
  expect(problemOf(await apiOf(open.gateway).post('connect', body))).toMatch(/^403 .*--no-auth/);

  const moorage = { allowedHosts: ['mcp.example.com'] };
  const { gateway, pids } = await gatewayFor({}, { moorage });
  const connect = () => apiOf(gateway).post('connect', body, { Host: 'mcp.example.com' });
  expect(problemOf(await connect())).toMatch(/^403 .*allowBrowserConfig/);
  expect([...open.pids(), ...pids()]).toEqual([]);
  gateway.reload({ mcpServers: {}, moorage: { ...moorage, allowBrowserConfig: true } });
  expect((await connect()).status).toBe(200);
});

test('promise 3: a session hears the stderr of its own process, and never of a shared one', async () => {
  const config = { command: 'sh', args: ['-c', 'echo "I am $$" >&2; exec "$@"', 'sh'] };
  const { command, args } = fixture().config;
  config.args.push(command, ...args);
  const { gateway, pids, eventsOf } = await gatewayFor({
    main: config,
    common: { ...config, mode: 'shared' },
  });
  const { open } = apiOf(gateway);
  const pages = [await open(), await open(), await open({ server: 'common' })];
  await expect.poll(() => eventsOf('server.log')).toHaveLength(3);
  for (const { session, stream } of pages) await answerOn(stream, await session.call('echo'));
  await eventOn(pages[1].stream, 'stdio_log');
  expect(pages.map(({ stream }) => dataIn(stream, 'stdio_log'))).toEqual([
    [{ source: 'stderr', line: `I am ${pids()[0]}` }],
    [{ source: 'stderr', line: `I am ${pids()[1]}` }],
    [],
  ]);
});
