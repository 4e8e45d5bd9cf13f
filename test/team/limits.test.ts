import { once } from 'node:events';
import { request } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ACCEPT } from '../eras/modern-client.js';
import { fixture, jsonOf } from '../support/fixture.js';
import { http } from '../support/http.js';
import { initialize, rpc, toolCall } from '../support/http-client.js';
import { teamGateway, tokens } from './team.js';

const KIB = 1024;

async function limited(limits: object, settings = {}) {
  const server = fixture({ mode: 'shared', ...settings });
  const running = (count: number) => expect.poll(() => server.calls('wait').length).toBe(count);
  return { server, running, ...(await teamGateway({ main: server.config }, { limits })) };
}

async function expectRefusal(pending, status: number, limit: string) {
  const reply = await (await pending).done;
  expect([reply.status, reply.headers['retry-after']]).toEqual([status, '1']);
  expect(reply.messages[0].error).toMatchObject({ code: 1013, message: expect.stringContaining(limit) });
}

/** Stops the clock that the rate is measured on, until it is moved by hand. */
function stopClock() {
  let now = performance.now();
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => spy.mockRestore());
  return (ms: number) => {
    now += ms;
  };
}

test('maxSessions: a principal gets half of the total, on every front, and DELETE makes room', async () => {
  const { ada, bob, client, eventsOf, gateway } = await limited({ total: { maxSessions: 2 } });
  const first = await ada.connect();
  await expectRefusal(ada.client().post(initialize()), 429, 'maxSessions (1)');
  await expectRefusal(ada.client('/sse/main').listen(), 429, 'maxSessions');
  await expectRefusal(ada.page.post('connect', { server: 'main' }), 429, 'maxSessions');
  await bob.connect();
  await expectRefusal(client().post(initialize()), 503, 'maxSessions (2)');
  expect((await http(`${gateway.url}/api/sessions`, { headers: client().headers })).status).toBe(200);
  expect((await first.delete()).status).toBe(200);
  await ada.connect();
  expect(eventsOf('limit.reached').map(({ principal }) => principal)).toEqual(['token:ada', undefined]);
});

test('a dormant session takes no place, needs one to wake, and is not pushed out by a crowd of another', async () => {
  const server = fixture({ mode: 'shared', sessionTimeout: 300 });
  const moorage = { limits: { perPrincipal: { maxSessions: 1 } }, maxDormantSessions: 2 };
  const { ada, bob, sessions } = await teamGateway({ main: server.config }, moorage);
  const sleeper = async (who) => {
    const client = await who.connect();
    await client.request('ping');
    await expect.poll(() => sessions().live).toBe(0);
    return client;
  };
  const [his, pushedOut, hers] = [await sleeper(bob), await sleeper(ada), await sleeper(ada)];
  expect((await pushedOut.post(rpc(1, 'ping')).done).status).toBe(404);
  await (await ada.connect()).listen();
  await expectRefusal(hers.post(rpc(1, 'ping')), 429, 'maxSessions');
  expect(await his.request('ping')).toHaveProperty('result');
});

test('maxCalls: refused calls never run, and answers, cancellations and DELETE get through', async () => {
  const { ada, bob, server, running } = await limited(
    { perPrincipal: { maxCalls: 2 } },
    { mode: 'isolated' },
  );
  const [client, page] = [await ada.connect(), await ada.page.open()];
  const asking = await client.start('ask').begun;
  await expect.poll(() => asking.received('elicitation/create')).toHaveLength(1);
  const waiting = client.post(toolCall('w', 'wait', { name: 'a' }));
  await running(1);

  await expectRefusal(client.start('count'), 429, 'maxCalls (2)');
  await expectRefusal(
    ada.modern('/mcp/main', { scope: 's' }).start('tools/call', { name: 'count' }),
    429,
    'maxCalls',
  );
  await expectRefusal(page.session.send(toolCall(9, 'count')), 429, 'maxCalls');
  expect(server.calls('count')).toEqual([]);
  await (await bob.connect()).call('echo');

  expect((await client.respond(asking.received('elicitation/create')[0], ACCEPT)).status).toBe(202);
  expect(jsonOf((await asking.answer()).result).result).toEqual(ACCEPT);
  await expectRefusal(client.post([toolCall(1, 'echo'), toolCall(2, 'echo')]), 429, 'maxCalls');
  client.start('wait', { name: 'a' });
  await running(2);
  expect((await client.notify('notifications/cancelled', { requestId: 'w' })).status).toBe(202);
  await waiting.done;
  client.start('wait', { name: 'a' });
  await running(3);
  expect((await client.delete()).status).toBe(200);
  await ada.connect();
});

test('a parked call counts as a call, and its retry gets through', async () => {
  const { ada } = await limited({ perPrincipal: { maxCalls: 1 } });
  const { requestState, inputRequests } = await ada.modern().call('ask');
  await expectRefusal(ada.modern().start('tools/list'), 429, 'maxCalls');
  await ada
    .modern()
    .call('ask', {}, { requestState, inputResponses: { [Object.keys(inputRequests)[0]]: ACCEPT } });
  await ada.modern().call('echo');
});

test('a running task counts as a call, and can still be followed and cancelled', async () => {
  const { ada } = await limited({ perPrincipal: { maxCalls: 1 } });
  const client = await ada.connect();
  const { taskId } = (
    await client.request('tools/call', { name: 'wait', arguments: { name: 'a' }, task: {} })
  ).result.task;
  await expectRefusal(client.start('echo'), 429, 'maxCalls');
  expect((await client.request('tasks/get', { taskId })).result.status).toBe('working');
  await client.request('tasks/cancel', { taskId });
  await client.call('echo');
});

test('maxWaitingCalls refuses only a call that would wait', async () => {
  const slow = fixture({ mode: 'shared', maxConcurrency: 1 });
  const servers = { main: slow.config, free: fixture({ mode: 'shared' }).config };
  const { ada, connect, gateway } = await teamGateway(servers, { limits: { total: { maxWaitingCalls: 2 } } });
  const [hers, elsewhere, operator] = [await ada.connect(), await ada.connect('/mcp/free'), await connect()];
  await ada.modern().call('echo');
  await elsewhere.call('echo');
  hers.post(toolCall('first', 'wait', { name: 'a' }));
  await expect.poll(() => slow.calls('wait')).toHaveLength(1);
  const queued = [hers.start('echo'), operator.start('echo')];
  await expect.poll(() => gateway.stats().servers.main.waiting).toBe(2);

  await expectRefusal(hers.start('count'), 429, 'maxWaitingCalls (1)');
  await expectRefusal(operator.start('count'), 503, 'maxWaitingCalls (2)');
  await expectRefusal(
    ada.modern('/mcp/main', { capabilities: {} }).start('tools/call', { name: 'count' }),
    429,
    'maxWaitingCalls',
  );
  await elsewhere.call('echo');
  await hers.notify('notifications/cancelled', { requestId: 'first' });
  for (const call of queued) expect(await call.answer()).toHaveProperty('result');
  await hers.call('echo');
  expect(slow.calls('count')).toEqual([]);
});

test("maxRequestsPerSecond: a token's own limit counts, and refused requests cost the others nothing", async () => {
  const named = tokens({ ada: { servers: '*', limits: { maxRequestsPerSecond: 3 } }, bob: { servers: '*' } });
  const moorage = { tokens: named, limits: { total: { maxRequestsPerSecond: 8 } } };
  const { ada, bob, connect } = await teamGateway({ main: fixture({ mode: 'shared' }).config }, moorage);
  const [hers, his, operator] = [await ada.connect(), await bob.connect(), await connect()];
  const advance = stopClock();
  advance(1000);
  const passed = async (client) => {
    const replies = await Promise.all(Array.from({ length: 12 }, () => client.post(rpc(1, 'ping')).done));
    return replies.filter(({ status }) => status === 200).length;
  };
  expect([await passed(hers), await passed(his), await passed(operator)]).toEqual([3, 4, 1]);
  await expectRefusal(hers.post(rpc(1, 'ping')), 429, 'maxRequestsPerSecond (3)');
  await expectRefusal(operator.post(rpc(1, 'ping')), 503, 'maxRequestsPerSecond (8)');
  expect((await hers.notify('notifications/cancelled', { requestId: 1 })).status).toBe(202);
  expect((await hers.respond({ id: 1 }, {})).status).toBe(202);
  expect((await his.delete()).status).toBe(200);
  advance(700);
  expect(await passed(hers)).toBe(2);
});

test('promise 5: bodies count while they are read, and are given back when their client leaves', async () => {
  const { ada, bob } = await limited({ perPrincipal: { maxBufferedBytes: '200KiB' } });
  const [hers, his] = [await ada.connect(), await bob.connect()];
  const text = 'x'.repeat(300 * KIB);
  await hers.call('echo', { text });

  const unfinished = request(hers.url, { method: 'POST', headers: hers.headers }).on('error', () => {});
  unfinished.write(text);
  await expect.poll(async () => (await hers.start('echo').done).status).toBe(429);
  await expectRefusal(hers.start('echo', { text }), 429, 'maxBufferedBytes');
  expect((await hers.respond({ id: 1 }, {})).status).toBe(202);
  await his.call('echo', { text });
  unfinished.destroy();
  await expect.poll(async () => (await hers.start('echo', { text }).done).status).toBe(200);
});

test('promise 5: a reply counts until its client has read it', async () => {
  const { ada, bob } = await limited({ perPrincipal: { maxBufferedBytes: '1MiB' } });
  const client = await ada.connect();
  const body = JSON.stringify(toolCall(1, 'big', { bytes: 24 * KIB * KIB }));
  const sent = request(client.url, {
    method: 'POST',
    headers: { ...client.headers, Accept: 'application/json' },
  });
  const [unread] = await once(sent.end(body), 'response');
  await expectRefusal(client.start('echo'), 429, 'maxBufferedBytes');
  await (await bob.connect()).call('echo');
  await once(unread.resume(), 'end');
  await client.call('echo');
});

test('running calls count with their bytes, and a large answer still gets through', async () => {
  const { ada } = await limited({ perPrincipal: { maxBufferedBytes: '200KiB' } });
  const client = await ada.connect();
  const text = 'x'.repeat(300 * KIB);
  const asking = await client.start('ask', { text }).begun;
  await expect.poll(() => asking.received('elicitation/create')).toHaveLength(1);
  await expectRefusal(client.start('echo'), 429, 'maxBufferedBytes');
  expect((await client.respond(asking.received('elicitation/create')[0], { text })).status).toBe(202);
  expect(jsonOf((await asking.answer()).result).result).toEqual({ text });
});

test('promise 5: backlogs share the bytes, lose their oldest events first, and say so', async () => {
  const { ada } = await limited({ total: { maxBufferedBytes: '2MiB' } });
  const clients = [await ada.connect(), await ada.connect(), await ada.connect()];
  const flood = { method: 'notifications/tools/list_changed', count: 100, bytes: 10 * KIB };
  await clients[0].call('emit', flood);
  let bytes = 0;
  for (const client of clients) {
    const stream = await client.listen();
    await expect.poll(() => stream.messages.at(-1)?.params.n).toBe(99);
    expect(stream.messages[0].params.data).toMatch(/events were dropped/);
    bytes += JSON.stringify(stream.messages).length;
  }
  expect(bytes).toBeLessThan(600 * KIB);
  await clients[0].call('echo');
});
