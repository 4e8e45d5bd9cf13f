import { expect, test } from 'vitest';
import { jsonOf } from '../support/fixture.js';
import { bareClient, failureOf, setUp } from './harness.js';

const shared = (settings, handlers) => setUp({ mode: 'shared', ...settings }, handlers);
const [A, B] = [{ scope: 'a' }, { scope: 'b' }];
const GATE = { name: 'gate' };
const onElicitation = (_params, { scope }) => ({ action: 'accept', content: { scope } });

test('five clients at once share one handshake, and ids start at 1', async () => {
  const { connect, sent, server } = shared();
  const clients = await Promise.all(Array.from({ length: 5 }, () => connect()));
  await Promise.all(clients.map((client) => client.call('echo')));
  expect([sent('initialize').length, sent('notifications/initialized').length]).toEqual([1, 1]);
  expect(server.received().filter(({ id }) => id < 1)).toEqual([]);
});

test('promise 3: equal ids and tokens never mix, in whatever order the answers come', async () => {
  const { pool, server } = shared();
  const ids = [0, 1, '1'];
  const clients = await Promise.all([1, 2].map(() => bareClient(pool.transport('main'))));
  for (const [n, { send }] of clients.entries()) {
    const tool = (id, name, args, _meta) =>
      send({ id, method: 'tools/call', params: { name, arguments: args, _meta } });
    await tool('p', 'progress', { steps: n + 1 }, { progressToken: 'same' });
    for (const [i, id] of ids.entries()) await tool(id, 'count', { ms: 150 - 25 * (3 * n + i) });
  }
  await expect.poll(() => clients.map(({ heard }) => heard.length)).toEqual([5, 6]);
  for (const [n, { heard }] of clients.entries()) {
    const answerTo = (id) => heard.find((message) => message.id === id).result.content[0].text;
    expect(ids.map(answerTo)).toEqual([1, 2, 3].map((i) => `${3 * n + i}`));
    const progress = heard.filter(({ method }) => method).map(({ params }) => params);
    expect(progress).toMatchObject(Array(n + 1).fill({ progressToken: 'same', total: n + 1 }));
  }
  expect(server.pids()).toHaveLength(1);
});

test('clients of another version or other capabilities get another process', async () => {
  const { pool, connect, server } = shared();
  const [old] = await Promise.all([
    bareClient(pool.transport('main'), '2025-03-26'),
    connect(),
    connect({ capabilities: { sampling: {} } }),
  ]);
  expect(old.welcome.result.protocolVersion).toBe('2025-03-26');
  expect(server.pids()).toHaveLength(3);
});

test('promise 3: list changes reach all, updates only subscribers, who are counted', async () => {
  const { connect, sent } = shared();
  const clients = await Promise.all([connect(), connect(), connect()]);
  const [a, b, c] = clients;
  const params = { uri: 'file:///a' };
  for (const client of [a, b]) await client.request('resources/subscribe', params);
  await a.request('resources/unsubscribe', params);
  expect(sent('resources/unsubscribe')).toEqual([]);
  const heardAfter = async (method) => {
    await c.call('emit', { method, params });
    return clients.map((client) => client.heard(method).length);
  };
  expect(await heardAfter('notifications/resources/updated')).toEqual([0, 1, 0]);
  expect(await heardAfter('notifications/tools/list_changed')).toEqual([1, 1, 1]);
  await b.client.close();
  await expect.poll(() => sent('resources/unsubscribe')).toHaveLength(1);
});

test('promise 3: a task is seen by its owner alone', async () => {
  const { pool } = shared();
  const request = (method, params, scope) => pool.request('main', method, params, scope);
  const { taskId } = (await request('tools/call', { name: 'wait', arguments: GATE, task: {} }, A)).task;
  for (const method of ['tasks/get', 'tasks/result', 'tasks/cancel'])
    await expect(request(method, { taskId }, B)).rejects.toThrow('Task not found');
  expect((await request('tasks/list', {}, B)).tasks).toEqual([]);
  expect((await request('tasks/list', {}, A)).tasks).toMatchObject([{ taskId, status: 'working' }]);
});

test('promise 3: a log line goes to its only possible cause, else to the operator', async () => {
  const heard = [];
  const onNotification = ({ params }, { scope }) => heard.push([scope, params.data]);
  const { call, eventsOf } = shared({}, { onNotification });
  const log = (data) => call('emit', { params: { level: 'info', data } }, A);
  await log('alone');
  const other = call('wait', GATE, B);
  await log('in company');
  await Promise.all([other, call('open', GATE, B)]);
  expect(heard).toEqual([['a', 'alone']]);
  expect(eventsOf('server.log')).toMatchObject([{ line: expect.stringContaining('in company') }]);
});

test('promise 3: a question with two possible causes is refused; then each gets a process', async () => {
  const { call, server } = shared({}, { onElicitation });
  const other = call('wait', GATE, B);
  expect(jsonOf(await call('ask', {}, A)).error.message).toContain('could not tell');
  const again = jsonOf(await call('ask', {}, A));
  expect(again).toMatchObject({ result: { content: A }, pid: server.pids()[1] });
  await Promise.all([other, call('open', GATE, B)]);
});

test('promise 3: on a server that asks, a cancelled call retires its connection', async () => {
  const { call, inspect, closed, started } = shared({}, { onElicitation });
  const { pid } = jsonOf(await call('ask', {}, A));
  expect((await inspect(B)).pid).toBe(pid);
  const controller = new AbortController();
  const cancelled = failureOf(call('wait', GATE, { ...A, signal: controller.signal }));
  await started('wait');
  controller.abort();
  await cancelled;
  expect((await inspect(B)).pid).not.toBe(pid);
  await closed('ambiguous');
});

test("promise 3: a cancelled call's late question does not go to the next caller", async () => {
  const asked = [];
  const { pool, call, server, started } = shared(
    {},
    { onElicitation: (_params, { scope }) => asked.push(scope) && { action: 'decline' } },
  );
  const lease = await pool.acquire('main', B);
  const other = lease.callTool('wait', GATE);
  const controller = new AbortController();
  const cancelled = failureOf(call('ask', { afterMs: 30 }, { ...A, signal: controller.signal }));
  controller.abort();
  expect((await cancelled).outcome).toBe('unknown');
  await started('ask');
  await expect.poll(() => server.received().some(({ error }) => error)).toBe(true);
  await Promise.all([other, lease.callTool('open', GATE)]);
  expect(asked).toEqual([]);
});
