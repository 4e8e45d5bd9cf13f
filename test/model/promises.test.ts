// MODEL_RUNS and MODEL_SEED lengthen and vary the search.
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { answer, STEPS, WEIGHTED_STEPS } from './steps.js';
import { SETTINGS, World } from './world.js';

const numRuns = Number(process.env.MODEL_RUNS ?? 300);
const seed = Number(process.env.MODEL_SEED ?? 1);

const limits = fc.record({
  maxConnections: fc.constantFrom(8, 3, 2, 1),
  maxConcurrency: fc.constantFrom(Infinity, 2, 1),
  maxLifetime: fc.constantFrom(Infinity, 500),
});
const step = fc.tuple(fc.noBias(fc.constantFrom(...WEIGHTED_STEPS)), fc.nat(59), fc.nat(419));
const steps = fc.array(step, { maxLength: 120, size: 'max' });

/** Servers answer and clients read: whoever is still there must get an outcome. */
async function finishCalls(world) {
  const waiting = () => world.calls.filter((call) => call.expectsOutcome() && call.outcomes.length === 0);
  for (let round = 0; round < 200 && waiting().length > 0; round++) {
    for (const client of world.clients) for (const reader of client.openReaders) reader.read();
    for (const link of world.liveLinks) for (const call of [...link.running.values()]) answer(call);
    await vi.advanceTimersByTimeAsync(20);
  }
  for (const { serial } of waiting()) world.require(false, 5, `call ${serial} never ended`);
}

/** Everyone leaves without a word. Timers alone must clear up, before anything is shut down. */
async function abandon(world) {
  for (const client of world.clients) for (const reader of client.openReaders) reader.drop();
  for (const wait of [SETTINGS.callTimeout, SETTINGS.callTimeout]) {
    await vi.advanceTimersByTimeAsync(wait);
    for (const { lease } of world.leases.splice(0)) lease.release();
  }
  for (const call of world.calls) if (!call.client) Object.assign(call, { isCancelled: true }).cancel();
  await vi.advanceTimersByTimeAsync(2 * SETTINGS.idleTimeout);
  world.check();
  const { servers, sessions } = world.core.stats();
  const { connections, leases, waiting } = servers.server;
  const left = { links: world.liveLinks.length, connections: connections.length, leases, waiting };
  const scopes = [...world.routes.routesOf(world.server).keys()].filter(Boolean).length;
  for (const [what, count] of Object.entries({ ...left, scopes, sessions: sessions.live }))
    world.require(count === 0, 2, `${count} ${what} left`);
  for (const what of ['sessions', 'calls', 'waitingCalls', 'bytes'])
    world.require(world.total[what] === 0, 5, `${world.total[what]} ${what} still counted`);
  await world.core.close();
  world.require(vi.getTimerCount() === 0, 2, 'a timer is left');
}

afterEach(() => vi.useRealTimers());

test.each(['isolated', 'shared'])(
  'promise 1, promise 2, promise 3, promise 4 and promise 5: hold under random steps in %s mode',
  { timeout: 30_000 + numRuns * 50 },
  async (mode) => {
    const seen = new Set();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    const property = fc.asyncProperty(limits, steps, fc.boolean(), async (caps, script, finishes) => {
      vi.clearAllTimers();
      const world = new World({ mode, ...caps }, seen);
      for (const [name, who, n] of script) {
        await STEPS[name](world, who, n);
        await vi.advanceTimersByTimeAsync(0);
        world.check();
      }
      if (finishes) await finishCalls(world);
      await abandon(world);
      expect(world.violations).toEqual([]);
    });
    await fc.assert(property, { seed, numRuns });

    // The steps must reach the situations that the promises are about.
    const cutOffs = ['cancelled', 'crash', 'timeout', 'away'].map((excuse) => `cut off: ${excuse}`);
    const outcomes = [
      'result',
      'ACQUIRE_TIMEOUT',
      'SERVER_EXITED',
      ...(mode === 'shared' ? [] : ['STATE_LOST']),
    ];
    expect([...seen]).toEqual(expect.arrayContaining([...cutOffs, ...outcomes, 'gap', 'attributed']));
  },
);
