import { expect, test } from 'vitest';
import { SECOND, skippableClock } from '../gateway/clock.js';
import { range } from '../gateway/helpers.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { answerOn, apiOf, browserGateway, dataIn, eventOn, numbersIn } from './api.js';

const typesIn = (stream) => stream.messages.map(({ type }) => type);

test('the server starts at connect, and the handshake uses that process', async () => {
  const { connect, living, pids } = await browserGateway();
  const session = await connect();
  await expect.poll(living).toHaveLength(1);
  await answerOn(await session.listen(), await session.initialize());
  expect(pids()).toHaveLength(1);
});

test('promise 2: the grace of 60 s runs from connect, sending does not extend it, and its end gives 404', async () => {
  const skip = skippableClock();
  const { connect, living, sessions, eventsOf } = await browserGateway();
  const session = await connect();
  await skip(45 * SECOND);
  await session.initialize();
  expect(living()).toHaveLength(1);
  await skip(15 * SECOND);
  expect(sessions()).toEqual({ live: 0, dormant: 0 });
  expect(eventsOf('session.closed')).toMatchObject([{ reason: 'expired' }]);
  expect((await session.listen()).status).toBe(404);
  await expect.poll(living).toEqual([]);
});

test('promise 1: a stream holds its session, and the grace starts anew whenever it drops', async () => {
  const skip = skippableClock();
  const { open, sessions, caughtUp } = await browserGateway();
  let { session, stream } = await open();
  await skip(600 * SECOND);
  for (const _ of [1, 2]) {
    stream.drop();
    await caughtUp();
    await skip(45 * SECOND);
    stream = await session.listen();
    expect(stream.status).toBe(200);
  }
  stream.drop();
  await caughtUp();
  await skip(60 * SECOND);
  expect(sessions().live).toBe(0);
});

test('a replaced stream detaches only itself', async () => {
  const skip = skippableClock();
  const { open, caughtUp } = await browserGateway();
  const { session, stream: old } = await open();
  const stream = await session.listen();
  await old.done;
  await caughtUp();
  await skip(120 * SECOND);
  expect(await answerOn(stream, await session.call('echo'))).toHaveProperty('result');
});

test('a stream that comes back with Last-Event-ID gets exactly what followed', async () => {
  const { open } = await browserGateway();
  const { session, stream } = await open();
  await answerOn(stream, await session.call('emit', { count: 10 }));
  const again = await session.listen(stream.events[4].id);
  await answerOn(again, 2);
  expect(numbersIn(again)).toEqual(range(4, 10));
});

test('promise 5: a response that was written, lost on the way and is no longer kept leaves an error with its id', async () => {
  const { open } = await browserGateway({ maxQueuedEvents: 5 });
  const { session, stream } = await open();
  const lost = await session.call('echo');
  await answerOn(stream, lost);
  await answerOn(stream, await session.call('emit', { count: 10 }));
  const again = await session.listen(stream.events[0].id);
  expect(await answerOn(again, lost)).toMatchObject({ error: { data: { code: 'MESSAGE_DROPPED' } } });
});

test('promise 5: past 1,000 events the oldest go, the transport_error stays, and the gap is told first', async () => {
  const { gateway, connect, server, living, eventsOf } = await browserGateway();
  const session = await connect();
  await session.initialize();
  await session.call('emit', { count: 1500 });
  await expect.poll(() => server.calls('emit')).toHaveLength(1);
  await expect.poll(() => gateway.stats().servers.main.calls).toBe(0);
  await session.call('later', { ms: 300, tool: 'crash' });
  await expect.poll(() => server.calls('later')).toHaveLength(1);
  await expect.poll(() => eventsOf('connection.closed')).toHaveLength(1);
  expect(living()).toEqual([]);

  const stream = await (await session.listen()).done;
  const [notice, ...events] = stream.messages;
  // Three responses, a line of stderr and the error, beside the notifications.
  expect(notice).toMatchObject({
    type: 'stdio_log',
    data: { dropped: 505, line: expect.stringContaining('505') },
  });
  expect(events).toHaveLength(1000);
  expect(numbersIn(stream)).toEqual(range(505, 1500));
  expect(events.at(-1)).toMatchObject({
    type: 'transport_error',
    data: { code: 'SERVER_EXITED', exitCode: 7 },
  });
});

test('a server that dies fails its calls, and the session ends once the transport_error is delivered', async () => {
  const { open, sessions, eventsOf, pids } = await browserGateway();
  const { session, stream } = await open();
  const id = await session.call('crash');
  await stream.done;
  expect((await answerOn(stream, id)).error.data.code).toBe('SERVER_EXITED');
  expect(typesIn(stream).slice(1)).toEqual(['stdio_log', 'message', 'transport_error']);
  expect(sessions().live).toBe(0);
  expect(eventsOf('session.closed')).toMatchObject([{ reason: 'server-gone' }]);
  expect((await session.send({ id: 9, method: 'ping' })).status).toBe(404);
  expect(pids()).toHaveLength(1);
});

test.each([
  ['before', false],
  ['after', true],
])(
  'a server that dies at start, %s initialize is sent, still delivers its stderr and the error',
  async (_, sends) => {
    const { connect, eventsOf, sessions } = await browserGateway({}, '--exit-at-start', 'no such key');
    const session = await connect();
    if (sends) await session.initialize();
    await expect.poll(() => eventsOf('connection.closed')).toHaveLength(1);
    const stream = await (await session.listen()).done;
    expect(dataIn(stream, 'stdio_log')).toEqual([{ source: 'stderr', line: 'no such key' }]);
    expect(stream.messages.at(-1)).toMatchObject({
      type: 'transport_error',
      data: { code: 'START_FAILED', exitCode: 3, stderr: expect.stringContaining('no such key') },
    });
    expect(sessions().live).toBe(0);
  },
);

test.each(['isolated', 'shared'])('a missing command of a %s server is a transport_error', async (mode) => {
  const { gateway } = await gatewayFor({ main: { command: 'moorage-no-such-command', mode } });
  const session = await apiOf(gateway).connect();
  await session.initialize();
  const stream = await (await session.listen()).done;
  expect(dataIn(stream, 'transport_error')).toEqual([
    expect.objectContaining({
      code: 'START_FAILED',
      message: expect.stringContaining('moorage-no-such-command'),
    }),
  ]);
});

test('a transport_error that nobody comes for ends with the grace', async () => {
  const skip = skippableClock();
  const { connect, eventsOf, sessions } = await browserGateway({}, '--exit-at-start', 'no');
  await connect();
  await expect.poll(() => eventsOf('connection.closed')).toHaveLength(1);
  expect(sessions().live).toBe(1);
  await skip(60 * SECOND);
  expect(sessions()).toEqual({ live: 0, dormant: 0 });
});

test("a page outlives a restart, and is told of an operator's kill and of shutdown", async () => {
  const { gateway, open, eventsOf } = await browserGateway();
  const operate = async (method, path) => {
    const headers = { Authorization: `Bearer ${TOKEN}` };
    expect((await fetch(`${gateway.url}/api/${path}`, { method, headers })).ok).toBe(true);
  };
  const { session, stream } = await open();
  await operate('POST', 'servers/main/restart');
  expect(await answerOn(stream, await session.call('echo'))).toHaveProperty('result');
  await operate('DELETE', `connections/${eventsOf('connection.opened').at(-1).connection}`);
  expect((await eventOn(stream, 'transport_error')).message).toContain('an operator killed it');

  const other = await open();
  await gateway.close();
  expect((await eventOn(other.stream, 'transport_error')).message).toBe('Moorage shut down');
});
