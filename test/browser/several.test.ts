import { expect, test } from 'vitest';
import { SECOND, skippableClock } from '../gateway/clock.js';
import { range } from '../gateway/helpers.js';
import { answerOn, browserGateway, eventOn, numbersIn } from './api.js';

/** One session's part of a stream. */
const partOf = (stream, { id }) => ({
  get messages() {
    return stream.messages.filter(({ sessionId }) => sessionId === id);
  },
});
const typesIn = ({ messages }) => messages.map(({ type }) => type);
const idsOf = (stream, { id }) =>
  stream.events.filter(({ data }) => data.includes(id)).map((event) => event.id);

test('one stream carries several sessions, and each carries on from its own place', async () => {
  const { connect, events } = await browserGateway();
  const [a, b] = [await connect(), await connect()];
  const first = await events(`sessions=${a.id},gone,${b.id}`);
  for (const session of [a, b]) {
    await session.initialize();
    await answerOn(partOf(first, session), await session.call('emit', { count: 6 }));
  }
  expect(typesIn(partOf(first, { id: 'gone' }))).toEqual(['unknown_session']);

  // After `attached` and the handshake come the notifications.
  const second = await events(`sessions=${a.id}:${idsOf(first, a)[3]},${b.id}:${idsOf(first, b)[5]}`);
  await first.done;
  await answerOn(partOf(second, b), 2);
  expect([numbersIn(partOf(second, a)), numbersIn(partOf(second, b))]).toEqual([range(2, 6), range(4, 6)]);

  await a.disconnect();
  await answerOn(partOf(second, b), await b.call('echo'));
  await b.disconnect();
  await second.done;
});

test('a stream that loses one session to another ends, and only the rest are detached', async () => {
  const skip = skippableClock();
  const { connect, events } = await browserGateway();
  const [a, b] = [await connect(), await connect()];
  const both = await events(`sessions=${a.id},${b.id}`);
  await events(`sessions=${a.id}`);
  await both.done;
  await skip(60 * SECOND);
  expect([(await a.listen()).status, (await b.listen()).status]).toEqual([200, 404]);
});

test('a transport_error can be asked for again until it is confirmed, or the grace ends', async () => {
  const skip = skippableClock();
  const { connect, events, sessions } = await browserGateway({}, '--exit-at-start', 'no');
  const [a, b] = [await connect(), await connect()];
  for (const _ of [1, 2]) {
    const stream = await (await events(`sessions=${a.id},${b.id}`)).done;
    await eventOn(partOf(stream, a), 'transport_error');
    expect(typesIn(partOf(stream, a))).toEqual(['attached', 'stdio_log', 'transport_error']);
  }
  await a.disconnect();
  expect(sessions().live).toBe(1);
  await skip(60 * SECOND);
  expect(sessions().live).toBe(0);
});
