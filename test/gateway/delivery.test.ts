import { describe, expect, test } from 'vitest';
import { jsonOf, textOf } from '../support/fixture.js';
import { gatewayWithFixture, TOKEN } from '../support/gateway.js';
import { HttpClient, toolCall } from '../support/http-client.js';
import { startProxy } from '../support/tcp-proxy.js';
import { SECOND, skippableClock } from './clock.js';
import {
  dropOnceResumable,
  emitUpdates,
  failure,
  gapsIn,
  LOG,
  numbersIn,
  questionOn,
  range,
  subscribe,
} from './helpers.js';

const progressIn = (stream) => stream.received('notifications/progress').map(({ params }) => params.progress);

async function subscriber(settings?: object) {
  const started = await gatewayWithFixture(settings);
  const client = await started.connect();
  await subscribe(client);
  return { ...started, client };
}

describe('Last-Event-ID', () => {
  test('promise 4: a call whose stream drops again and again loses nothing and repeats nothing', async () => {
    const { client, server } = await subscriber();
    const streams = [client.post(toolCall('call', 'progress', { steps: 60, ms: 5 }, 'p'))];
    for (let drops = 0; drops < 4 && !streams.at(-1).isDone; drops++) {
      const stream = streams.at(-1);
      await expect.poll(() => stream.messages, { interval: 5 }).not.toEqual([]);
      if (stream.messages.at(-1).id) break;
      stream.drop();
      streams.push(await client.listen(stream.lastEventId));
    }
    expect(await streams.at(-1).answer()).toMatchObject({ id: 'call', result: {} });
    expect(streams.flatMap(progressIn)).toEqual(range(1, 61));
    expect(server.calls('progress')).toHaveLength(1);
  });

  test('replays on the main stream what was sent but never arrived, then what was queued', async () => {
    const { client, caughtUp } = await subscriber();
    const first = await client.listen();
    await emitUpdates(client, 5);
    await expect.poll(() => numbersIn(first)).toHaveLength(5);
    first.drop();
    await caughtUp();
    await emitUpdates(client, 2);
    const second = await client.listen(first.events.at(-3).id);
    await expect.poll(() => numbersIn(second)).toEqual([3, 4, 0, 1]);
    expect(gapsIn(second)).toEqual([]);
  });

  test('takes over only the stream that it names', async () => {
    const { client } = await subscriber();
    const main = await client.listen();
    const [a, b] = ['a', 'b'].map((name) => client.post(toolCall(name, 'wait', { name })));
    await expect.poll(() => a.lastEventId && b.lastEventId).toBeDefined();
    const resumed = await client.listen(a.lastEventId);
    expect((await a.done).messages).toEqual([]);

    await emitUpdates(client, 1);
    for (const name of ['a', 'b']) await client.call('open', { name });
    expect((await resumed.done).messages).toMatchObject([{ id: 'a', result: {} }]);
    expect((await b.done).messages).toMatchObject([{ id: 'b', result: {} }]);
    await expect.poll(() => main.messages).toMatchObject([{ params: { n: 0 } }]);
  });

  test('gets an answer that came while nobody listened, and then 204', async () => {
    const { client } = await subscriber();
    const from = await dropOnceResumable(client.post(toolCall('a', 'wait', { name: 'a' })));
    await client.call('open', { name: 'a' });
    const resumed = await (await client.listen(from)).done;
    expect(resumed.messages).toMatchObject([{ id: 'a', result: {} }]);
    expect((await client.listen(resumed.lastEventId)).status).toBe(204);
  });

  test('gets 400 if it names no stream, and disturbs none', async () => {
    const { client } = await subscriber();
    const main = await client.listen();
    for (const id of ['nonsense', '7.0', '0.0.e30', '-1.0'])
      expect((await client.listen(id)).status).toBe(400);
    await emitUpdates(client, 1);
    await expect.poll(() => numbersIn(main)).toEqual([0]);
  });

  test('an empty event, which older clients would try to parse, goes only to those of 2025-11-25', async () => {
    const { connect } = await gatewayWithFixture();
    const client = await connect('main', { protocolVersion: '2025-06-18' });
    const { events } = await client.start('progress', { steps: 1 }, 'p').done;
    expect(events.map(({ data }) => data === '')).toEqual([false, false]);
  });
});

describe('the backlog', () => {
  test('promise 5: is capped by count; the newest stay, and the consumer is told first', async () => {
    const { client, eventsOf } = await subscriber({ maxQueuedEvents: 10 });
    await emitUpdates(client, 100);
    const stream = await client.listen();
    await expect.poll(() => numbersIn(stream)).toEqual(range(90, 100));
    expect(stream.messages[0]).toMatchObject({ method: LOG, params: { level: 'warning' } });
    expect(gapsIn(stream)).toEqual([90]);
    expect(eventsOf('events.dropped')).toMatchObject([{ count: 90 }]);
  });

  test('promise 5: is capped by bytes', async () => {
    const { client } = await subscriber({ maxQueuedBytes: 35_000 });
    await emitUpdates(client, 20, 10_000);
    const stream = await client.listen();
    await expect.poll(() => numbersIn(stream)).toEqual([17, 18, 19]);
    expect(gapsIn(stream)).toEqual([17]);
  });

  test('always has room for one message', async () => {
    const { client } = await subscriber({ maxQueuedBytes: 1000 });
    await emitUpdates(client, 1, 100_000);
    const stream = await client.listen();
    await expect.poll(() => numbersIn(stream)).toEqual([0]);
    expect(gapsIn(stream)).toEqual([]);
  });

  test('promise 5: a replay that reaches past the cap says how much is missing', async () => {
    const { client } = await subscriber({ maxQueuedEvents: 10 });
    const first = await client.listen();
    await emitUpdates(client, 30);
    await expect.poll(() => numbersIn(first)).toHaveLength(30);
    const second = await client.listen(first.events[0].id);
    await expect.poll(() => numbersIn(second)).toEqual(range(20, 30));
    expect(gapsIn(second)).toEqual([20]);
  });

  test('promise 5: what was queued when a session expired is reported on its return', async () => {
    const skip = skippableClock();
    const { client } = await subscriber({ sessionTimeout: '10s' });
    await emitUpdates(client, 3);
    await skip(11 * SECOND);
    const stream = await client.listen();
    await expect.poll(() => gapsIn(stream)).toEqual([3]);
  });

  test.each(['isolated', 'shared'])('never limits a consumer that is reading (%s)', async (mode) => {
    const { client } = await subscriber({ mode, maxQueuedEvents: 5, maxQueuedBytes: 10_000 });
    const stream = await client.listen();
    await emitUpdates(client, 20_000, 500);
    await expect.poll(() => stream.messages.at(-1)?.params.n).toBe(19_999);
    expect(numbersIn(stream)).toEqual(range(0, 20_000));
    expect(gapsIn(stream)).toEqual([]);
  });

  test('notifications go before an answer does', async () => {
    const { client } = await subscriber({ maxQueuedEvents: 3 });
    const from = await dropOnceResumable(client.post(toolCall('a', 'wait', { name: 'a' })));
    await client.call('open', { name: 'a' });
    await emitUpdates(client, 50);
    expect(await (await client.listen(from)).answer()).toMatchObject({ id: 'a', result: {} });
  });

  test('promise 5: a dropped response leaves an error with its id', async () => {
    const { client } = await subscriber({ maxQueuedEvents: 1 });
    const ids = [1, '1', 'é'];
    const calls = ids.map((id) => client.post(toolCall(id, 'wait', { name: `${typeof id} ${id}` })));
    const positions = await Promise.all(calls.map(dropOnceResumable));
    for (const id of ids) await client.call('open', { name: `${typeof id} ${id}` });
    await emitUpdates(client, 1);
    for (const [index, id] of ids.entries()) {
      const { messages } = await (await client.listen(positions[index])).done;
      expect(messages).toMatchObject([{ id, error: failure('MESSAGE_DROPPED') }]);
    }
  });

  test('promise 5: a dropped question is answered upstream with an error', async () => {
    const { client, server } = await subscriber({ maxQueuedEvents: 1 });
    const call = client.post(toolCall('a', 'ask'), { Accept: 'application/json' });
    await expect.poll(() => server.calls('ask')).toHaveLength(1);
    const emit = toolCall('b', 'emit', { method: 'notifications/tools/list_changed' });
    await expect
      .poll(async () => (await client.post(emit, { Accept: 'application/json' }).done) && call.isDone)
      .toBe(true);
    expect(jsonOf((await call.answer()).result).error.message).toContain('never saw this request');
  });
});

describe('questions', () => {
  test("come on their call's stream, also after it is resumed", async () => {
    const { client } = await subscriber();
    const call = client.start('ask');
    await questionOn(call);
    call.drop();
    const resumed = await client.listen(call.events[0].id);
    const answer = { action: 'accept', content: { name: 'x' } };
    expect((await client.respond(await questionOn(resumed), answer)).status).toBe(202);
    expect(jsonOf((await resumed.answer()).result).result).toEqual(answer);
  });

  test('asked outside any call reach a client that never opens a stream', async () => {
    const { client, server } = await subscriber();
    await client.call('later', { tool: 'ask', ms: 50 });
    const ping = () => client.post({ jsonrpc: '2.0', id: 'ping', method: 'ping' }).done;
    let question: { id: unknown };
    await expect
      .poll(async () => ([question] = (await ping()).received('elicitation/create')))
      .toHaveLength(1);
    await client.respond(question, { action: 'decline' });
    await expect
      .poll(() => server.received().map(({ result }) => result))
      .toContainEqual({ action: 'decline' });
  });
});

describe('behind a proxy that drops quiet streams', () => {
  async function callThroughProxy(keepAliveInterval: number) {
    const { gateway } = await gatewayWithFixture({}, { keepAliveInterval });
    const proxy = await startProxy(gateway.urlOf('main'), { dropQuietAfter: 700 });
    const client = await new HttpClient(gateway.urlOf('main'), TOKEN).handshake();
    const proxied = Object.assign(new HttpClient(proxy.url, TOKEN), { sessionId: client.sessionId });
    return { main: await proxied.listen(), call: proxied.start('count', { ms: 1600 }) };
  }

  test('promise 1: keep-alives hold a silent call and the main stream', async () => {
    const [held, control] = await Promise.all([callThroughProxy(100), callThroughProxy(60_000)]);
    await expect(control.call.done).rejects.toThrow('aborted');
    expect(textOf((await held.call.answer()).result)).toBe('1');
    expect(held.call.headers['x-accel-buffering']).toBe('no');
    const seen = held.main.comments.length;
    await expect.poll(() => held.main.comments.length).toBeGreaterThan(seen);
  });
});
