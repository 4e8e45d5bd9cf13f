import { connect as connectSocket } from 'node:net';
import { beforeEach, describe, expect, test } from 'vitest';
import { textOf } from '../support/fixture.js';
import { gatewayWithFixture } from '../support/gateway.js';
import { initialize, toolCall } from '../support/http-client.js';
import { HOUR, MINUTE, SECOND, skippableClock } from './clock.js';
import { dropOnceResumable, emitUpdates, failure, inspect, numbersIn, subscribe } from './helpers.js';

// These run on the default settings: a grace of 60 s, a sessionTimeout of 30 m, and 24 h of dormancy.
const WITHIN_GRACE = 40 * SECOND;
const PAST_GRACE = 61 * SECOND;
const LIVE = { live: 1, dormant: 0 };
const DORMANT = { live: 0, dormant: 1 };
const NONE = { live: 0, dormant: 0 };

let skip: ReturnType<typeof skippableClock>;
beforeEach(() => {
  skip = skippableClock();
});

async function start(settings?: object, moorage?: object) {
  const started = await gatewayWithFixture(settings, moorage);
  const advance = async (ms: number) => {
    await started.caughtUp();
    await skip(ms);
    return started.sessions();
  };
  return { ...started, advance };
}

describe('the grace', () => {
  test('promise 2: a client that drops its stream loses its process after the grace', async () => {
    const { connect, advance, living } = await start();
    const client = await connect();
    const stream = await client.listen();
    await client.call('echo');
    stream.drop();
    expect(await advance(WITHIN_GRACE)).toEqual(LIVE);
    expect(living()).toHaveLength(1);
    expect(await advance(PAST_GRACE - WITHIN_GRACE)).toEqual(DORMANT);
    await expect.poll(living).toEqual([]);
  });

  test('promise 2: a client that leaves right after the handshake loses its process after the grace', async () => {
    const { connect, advance, living } = await start();
    await connect();
    expect(await advance(WITHIN_GRACE)).toEqual(LIVE);
    expect(await advance(PAST_GRACE - WITHIN_GRACE)).toEqual(DORMANT);
    await expect.poll(living).toEqual([]);
  });

  test('a client that returns in time keeps its state, and each drop starts the grace anew', async () => {
    const { connect, advance, pids } = await start();
    const client = await connect();
    for (const count of ['1', '2', '3']) {
      const stream = await client.listen();
      expect(textOf(await client.call('count'))).toBe(count);
      stream.drop();
      await advance(WITHIN_GRACE);
    }
    expect(pids()).toHaveLength(1);
  });

  test('promise 5: a client that returns later is told once, and carries on', async () => {
    const { connect, advance, server } = await start();
    const client = await connect();
    await client.call('count');
    (await client.listen()).drop();
    await advance(PAST_GRACE);

    expect(await client.request('tools/list')).toHaveProperty('result');
    expect(await client.request('ping')).toHaveProperty('result');
    await expect(client.call('count')).rejects.toMatchObject({
      ...failure('STATE_LOST'),
      message: expect.stringContaining('away for too long'),
    });
    expect(textOf(await client.call('count'))).toBe('1');
    expect(server.calls('count')).toHaveLength(2);
  });

  test('a client without private state returns unwarned', async () => {
    const { connect, advance, pids } = await start();
    const client = await connect();
    await client.request('tools/list');
    await client.call('echo');
    (await client.listen()).drop();
    await advance(PAST_GRACE);
    expect((await inspect(client)).pid).toBe(pids()[1]);
  });

  test('promise 1: an open stream holds a silent session, and an open response a silent call', async () => {
    const { connect, advance, pids } = await start({ callTimeout: 0 });
    const [listener, caller] = [await connect(), await connect()];
    await listener.listen();
    const call = await caller.start('wait', { name: 'a' }).begun;
    expect(await advance(3 * HOUR)).toEqual({ live: 2, dormant: 0 });
    await caller.call('open', { name: 'a' });
    expect(await call.answer()).toHaveProperty('result');
    expect((await inspect(listener)).pid).toBe(pids()[0]);
  });

  test('a dropped call runs on through the grace, and is cancelled upstream after it', async () => {
    const { connect, advance, server } = await start({ mode: 'shared' });
    const client = await connect();
    const from = await dropOnceResumable(client.post(toolCall('slow', 'wait', { name: 'a' })));
    const cancelled = () => server.received().filter(({ method }) => method === 'notifications/cancelled');
    await advance(WITHIN_GRACE);
    expect(cancelled()).toEqual([]);

    await advance(PAST_GRACE - WITHIN_GRACE);
    await expect.poll(cancelled).toMatchObject([{ params: { requestId: server.calls('wait')[0].id } }]);
    const resumed = await client.listen(from);
    expect(await resumed.answer()).toMatchObject({ id: 'slow', error: { data: { outcome: 'unknown' } } });
  });

  test('promise 2: a client that leaves during initialize leaves no session', async () => {
    const { client, advance, living, pids } = await start({ args: ['-e', 'process.stdin.resume()'] });
    const opening = client().post(initialize(), { Accept: 'application/json' });
    await expect.poll(pids).toHaveLength(1);
    opening.drop();
    expect(await advance(0)).toEqual(NONE);
    await expect.poll(living).toEqual([]);
  });

  test('promise 2: a request pipelined behind a stream does not outlive their socket', async () => {
    const { connect, advance, gateway, server } = await start();
    const client = await connect();
    const headers = Object.entries(client.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const head = (method) => `${method} /mcp/main HTTP/1.1\r\nHost: localhost\r\n${headers.join('')}`;
    const body = JSON.stringify(toolCall(1, 'wait', { name: 'a' }));
    const socket = connectSocket(Number(new URL(gateway.url).port), '127.0.0.1');
    socket.write(`${head('GET')}\r\n${head('POST')}Content-Length: ${body.length}\r\n\r\n${body}`);
    await expect.poll(() => server.calls('wait')).toHaveLength(1);
    socket.destroy();
    expect(await advance(PAST_GRACE)).toEqual(DORMANT);
  });
});

describe('sessionTimeout', () => {
  test('a client that works without a stream gets it, from the end of its last request', async () => {
    const { connect, advance, living } = await start();
    const client = await connect();
    await client.call('count');
    await advance(29 * MINUTE);
    expect(textOf(await client.call('count'))).toBe('2');
    expect(await advance(29 * MINUTE)).toEqual(LIVE);
    expect(await advance(2 * MINUTE)).toEqual(DORMANT);
    await expect.poll(living).toEqual([]);
  });

  test('a streamed response that runs to its end earns it too, and a notification does not undo it', async () => {
    const { connect, advance } = await start();
    const client = await connect();
    expect((await client.start('progress', { steps: 1 }, 'p').done).isStream).toBe(true);
    await client.notify('notifications/vendor/hello');
    expect(await advance(29 * MINUTE)).toEqual(LIVE);
  });

  test('a dropped response brings the grace back', async () => {
    const { connect, advance } = await start();
    const client = await connect();
    await client.call('echo');
    await dropOnceResumable(client.start('wait', { name: 'a' }));
    expect(await advance(PAST_GRACE)).toEqual(DORMANT);
  });

  test('at maxConnections, the session detached longest gives way, but only beyond the grace', async () => {
    const { connect, advance, client, gateway } = await start({ maxConnections: 2, acquireTimeout: '5s' });
    const [older, newer] = [await connect(), await connect()];
    await older.call('count');
    await advance(SECOND);
    await newer.call('count');

    const refused = expect(client().handshake()).rejects.toThrow(/ACQUIRE_TIMEOUT.*maxConnections \(2\)/);
    await expect.poll(() => gateway.stats().servers.main.waiting).toBe(1);
    await advance(6 * SECOND);
    await refused;

    await advance(PAST_GRACE);
    const third = await connect();
    expect(textOf(await newer.call('count'))).toBe('2');
    await third.delete();
    await expect(older.call('count')).rejects.toMatchObject(failure('STATE_LOST'));
    expect(textOf(await older.call('count'))).toBe('1');
  });
});

describe('dormancy', () => {
  test('keeps the handshake and the subscriptions', async () => {
    const { connect, advance, pids, living } = await start();
    const client = await connect('main', { protocolVersion: '2025-06-18' });
    await subscribe(client);
    (await client.listen()).drop();
    await advance(23 * HOUR);
    await expect.poll(living).toEqual([]);

    const stream = await client.listen();
    await expect.poll(pids).toHaveLength(2);
    expect(await inspect(client)).toMatchObject({
      handshake: { protocolVersion: '2025-06-18', clientInfo: { name: 'test' } },
      subscriptions: ['test://a'],
    });
    await emitUpdates(client, 1);
    await expect.poll(() => numbersIn(stream)).toEqual([0]);
  });

  test('ends after 24 hours', async () => {
    const { connect, advance } = await start();
    const client = await connect();
    expect(await advance(24 * HOUR)).toEqual(DORMANT);
    expect(await advance(2 * MINUTE)).toEqual(NONE);
    expect((await client.start('echo').done).status).toBe(404);
  });

  test('promise 5: past the cap the oldest goes, also when a reload lowers the cap', async () => {
    const { connect, advance, gateway, server, sessions } = await start(
      { mode: 'shared' },
      { maxDormantSessions: 2 },
    );
    const clients = [await connect(), await connect(), await connect()];
    expect(await advance(PAST_GRACE)).toEqual({ live: 0, dormant: 2 });
    gateway.reload({ mcpServers: { main: server.config }, moorage: { maxDormantSessions: 1 } });
    expect(sessions()).toEqual(DORMANT);
    const replies = await Promise.all(clients.map((client) => client.start('echo').done));
    expect(replies.map(({ status }) => status)).toEqual([404, 404, 200]);
  });

  test.each([
    ['a notification', (client) => client.notify('notifications/vendor/hello')],
    ['a Last-Event-ID that names nothing', (client) => client.listen('99.1')],
  ])('promise 2: a session woken by %s expires again', async (_, wake) => {
    const { connect, advance, living } = await start();
    const client = await connect();
    await subscribe(client);
    (await client.listen()).drop();
    await advance(PAST_GRACE);
    await wake(client);
    expect(await advance(PAST_GRACE)).toEqual(DORMANT);
    await expect.poll(living).toEqual([]);
  });
});

describe('DELETE', () => {
  test('promise 2: ends the calls, the streams and the process, and later requests get 404', async () => {
    const { connect, living, sessions } = await start();
    const client = await connect();
    const stream = await client.listen();
    const call = await client.start('wait', { name: 'a' }).begun;
    expect((await client.delete()).status).toBe(200);

    expect(await call.answer()).toMatchObject({ error: failure('SESSION_ENDED') });
    await stream.done;
    await expect.poll(living).toEqual([]);
    expect(sessions()).toEqual(NONE);
    const later = await Promise.all([client.start('echo').done, client.listen(), client.delete()]);
    expect(later.map(({ status }) => status)).toEqual([404, 404, 404]);
  });

  test('a stream that drops after it arms nothing', async () => {
    const { connect, advance, eventsOf } = await start();
    const client = await connect();
    const stream = await client.listen();
    stream.stopReading();
    await client.delete();
    stream.drop();
    expect(await advance(25 * HOUR)).toEqual(NONE);
    expect(eventsOf('session.dormant')).toEqual([]);
    expect(eventsOf('session.closed')).toMatchObject([{ reason: 'client' }]);
  });

  test('ends a dormant session without starting a process', async () => {
    const { connect, advance, pids, sessions } = await start();
    const client = await connect();
    await advance(PAST_GRACE);
    expect((await client.delete()).status).toBe(200);
    expect(sessions()).toEqual(NONE);
    expect(pids()).toHaveLength(1);
  });
});

test('a replaced consumer is ended, and its late close does not detach its successor', async () => {
  const { connect, advance } = await start();
  const client = await connect();
  await subscribe(client);
  const [first, second] = [await client.listen(), await client.listen()];
  await first.done;
  second.stopReading();
  const last = await client.listen();
  second.drop();
  expect(await advance(HOUR)).toEqual(LIVE);
  await emitUpdates(client, 1);
  await expect.poll(() => numbersIn(last)).toEqual([0]);
  expect(first.messages).toEqual([]);
});
