import { expect, test, vi } from 'vitest';
import { daemonFor } from '../support/cli.js';
import { fixture, textOf } from '../support/fixture.js';
import { gatewayWithFixture } from '../support/gateway.js';
import { toolCall } from '../support/http-client.js';
import { emitUpdates, gapsIn, numbersIn, range, subscribe } from './helpers.js';

// These are bound by the processor, so a busy machine stretches them many times over.
vi.setConfig({ testTimeout: 120_000 });

const MIB = 1024 * 1024;
/** A daemon that kept what these tests send through it would run out of memory. */
const SMALL_HEAP = { env: { NODE_OPTIONS: '--max-old-space-size=96' } };

/** Runs `work` `count` times, eight at once. */
async function repeat<T>(count: number, work: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  let started = 0;
  const worker = async () => {
    while (started++ < count) results.push(await work());
  };
  await Promise.all(range(0, 8).map(worker));
  return results;
}

test.each([
  { mode: 'shared', count: 1000, cap: 500 },
  { mode: 'isolated', count: 8, cap: 5 },
])('promise 2: $count $mode sessions vanish, three times over', async ({ mode, count, cap }) => {
  const settings = { mode, detachGrace: 200, idleTimeout: 500, env: { RECORD: '' } };
  const { connect, gateway, living, sessions } = await gatewayWithFixture(settings, {
    maxDormantSessions: cap,
  });
  for (const _ of range(0, 3)) {
    await repeat(count, async () => (await (await connect()).listen()).drop());
    await expect.poll(sessions).toEqual({ live: 0, dormant: cap });
    await expect.poll(() => gateway.stats().servers.main).toMatchObject({ connections: [], leases: 0 });
    expect(living()).toEqual([]);
  }
});

test('promise 5: of 5,000 streamed results of 100 kB, what is kept for replay stays under the cap', async () => {
  const client = await (await daemonFor(fixture({ env: { RECORD: '' } }).config, SMALL_HEAP)).connect();
  // The progress turns the batch into a stream, whose events are kept.
  const results = range(0, 50).map((id) => toolCall(id, 'big', { bytes: 100_000 }));
  const batch = [toolCall('first', 'progress', { steps: 1 }, 'p'), ...results];
  const large = ({ messages }) => messages.splice(0).filter(({ id, result }) => id !== 'first' && result);

  const starts: string[] = [];
  for (const _ of range(0, 100)) {
    const reply = await client.post(batch).done;
    expect(large(reply)).toHaveLength(50);
    starts.push(reply.events.splice(0)[0].id);
  }
  let kept = 0;
  for (const start of starts) {
    const replay = await (await client.listen(start)).done;
    expect(replay.messages.filter(({ id }) => id !== undefined)).toHaveLength(batch.length);
    kept += large(replay).length;
  }
  expect(kept).toBeGreaterThan(100);
  expect(kept * 100_000).toBeLessThanOrEqual(16 * MIB);
});

test.each(['isolated', 'shared'])(
  'promise 5: a client that stops reading under a flood is told of the gap, and troubles nobody (%s)',
  async (mode) => {
    const count = 20_000;
    const { connect } = await daemonFor(fixture({ mode }).config, SMALL_HEAP);
    const [stalled, other] = [await connect(), await connect()];
    await subscribe(stalled);
    const [stream, otherStream] = [await stalled.listen(), await other.listen()];
    stream.stopReading();

    let flooding = true;
    const flood = emitUpdates(stalled, count, 10_000).finally(() => {
      flooding = false;
    });
    while (flooding) expect(textOf(await other.call('sleep', { ms: 20 }))).toContain('pid');
    await flood;

    stream.readOn();
    await expect.poll(() => stream.messages.at(-1)?.params.n).toBe(count - 1);
    const numbers = numbersIn(stream);
    const missed = gapsIn(stream).reduce((sum, gap) => sum + gap, 0);
    expect(missed).toBeGreaterThan(count / 2);
    expect(numbers.length + missed).toBe(count);
    expect(numbers).toEqual([...new Set(numbers)].sort((a, b) => a - b));
    expect(otherStream.messages).toEqual([]);
  },
);
