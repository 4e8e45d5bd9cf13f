import { describe, expect, test, vi } from 'vitest';
import { MoorageError } from '../../src/errors.js';
import { death, harness, START_MS, STOP_MS, tick } from './harness.js';

describe('the idle timer', () => {
  test.each(['call', 'task', 'control', 'pin', 'session'])(
    'promise 1: does not run under a %s lease',
    async (kind) => {
      const { hold } = harness();
      const { connection } = await hold('a', { kind });
      expect(vi.getTimerCount()).toBe(0);
      await tick(1_000_000);
      expect(connection.state).toBe('busy');
    },
  );

  test('is armed by the last release only, and a repeated release counts once', async () => {
    const { hold } = harness();
    const [short, long] = [await hold('a'), await hold('a')];
    short.release();
    short.release();
    await tick(5000);
    expect(long.connection.state).toBe('busy');
    long.release();
    await tick(999);
    expect(long.connection.state).toBe('idle');
    await tick(1 + STOP_MS);
    expect(long.connection).toMatchObject({ state: 'closed', closeReason: 'idle' });
  });

  test('promise 1: is cancelled by a call in its last millisecond', async () => {
    const { hold, acquire, opened } = harness();
    (await hold('a')).release();
    await tick(999);
    const { connection } = acquire('a');
    await tick(5000);
    expect(connection.state).toBe('busy');
    expect(opened).toHaveLength(1);
  });

  test('a call during the eviction gets a fresh connection, which the old one never touches', async () => {
    const { hold, acquire, opened } = harness();
    const first = await hold('a');
    first.release();
    await tick(1000);
    expect(first.connection.state).toBe('closing');
    const second = await hold('a');
    first.connection.close('died', death());
    first.connection.retire('idle');
    first.release();
    expect(second.connection).toMatchObject({ id: 2, state: 'busy', closeReason: undefined });
    expect(acquire('a').connection).toBe(second.connection);
    expect(opened).toHaveLength(2);
  });

  test('is not armed by a release after the connection died', async () => {
    const holder = await harness().hold('a');
    holder.connection.close('died', death());
    holder.release();
    await tick(STOP_MS);
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe('a shared start', () => {
  test('serves all first callers, in order', async () => {
    const { acquire, opened, grants } = harness();
    for (const label of ['1', '2', '3']) acquire('a', { label });
    await tick(START_MS);
    expect(opened).toHaveLength(1);
    expect(grants).toEqual(['1', '2', '3']);
  });

  test('goes on when its caller gives up, and then idles out', async () => {
    const { acquire, opened, grants } = harness();
    acquire('a').release();
    await tick(START_MS);
    expect(opened[0].state).toBe('idle');
    await tick(1000 + STOP_MS);
    expect(opened[0].state).toBe('closed');
    expect(grants).toEqual([]);
  });

  test('is not cut short by acquireTimeout', async () => {
    const { acquire, grants } = harness({ acquireTimeout: 1 });
    acquire('a');
    await tick(START_MS);
    expect(grants).toEqual(['a']);
  });

  test('that fails tells every caller, and is not cached', async () => {
    const { acquire, hold, server } = harness();
    server.startError = new MoorageError('START_FAILED', 'No');
    const callers = [acquire('a'), acquire('a')];
    await tick(START_MS);
    expect(callers.map(({ error }) => error)).toEqual([server.startError, server.startError]);
    server.startError = undefined;
    expect((await hold('a')).connection.id).toBe(2);
  });

  test('grants any number of holders that release at once, without recursion', async () => {
    const { acquire, grants, opened } = harness({ maxConcurrency: 1 });
    for (let n = 0; n < 20_000; n++) acquire('a', { onGranted: (lease) => lease.release() });
    await tick(START_MS);
    expect(grants).toHaveLength(20_000);
    expect(opened[0].state).toBe('idle');
  });
});

describe('retirement', () => {
  test.each(['call', 'task', 'control', 'pin'])('promise 1: waits for a %s lease', async (kind) => {
    const { pool, hold } = harness();
    const running = await hold('a', { kind });
    pool.retireAll('reload');
    expect((await hold('a')).connection).not.toBe(running.connection);
    await tick(100_000);
    expect(running.connection.state).toBe('busy');
    running.release();
    expect(running.connection).toMatchObject({ state: 'closing', closeReason: 'reload' });
  });

  test('does not wait for a session', async () => {
    const { pool, hold } = harness();
    const { connection, lease } = await hold('a', { kind: 'session' });
    pool.retireAll('reload');
    expect([connection.state, lease.state]).toEqual(['closing', 'over']);
  });

  test('moves calls that wait for a start or a turn to a fresh connection', async () => {
    const { pool, hold, acquire } = harness({ maxConcurrency: 1 });
    await hold('a');
    const waiters = [acquire('a'), acquire('b')];
    pool.retireAll('reload');
    await tick(START_MS);
    expect(waiters.map(({ connection }) => [connection.id, connection.closeReason])).toEqual([
      [3, undefined],
      [4, undefined],
    ]);
  });

  test('by release leaves accepted calls with the state that they were meant for', async () => {
    const { hold, acquire, opened } = harness({ maxConcurrency: 1 });
    const running = await hold('a');
    const queued = acquire('a');
    running.connection.retire('released');
    running.release();
    expect(queued.connection).toBe(running.connection);
    queued.release();
    expect(opened.map(({ state }) => state)).toEqual(['closing']);
  });

  test('promise 1: maxLifetime retires a connection, and lets its call finish', async () => {
    const { hold } = harness({ maxLifetime: 300 });
    const running = await hold('a');
    await tick(299);
    expect(running.connection.closeReason).toBeUndefined();
    await tick(1);
    expect(running.connection).toMatchObject({ state: 'busy', closeReason: 'lifetime' });
    expect((await hold('a')).connection.id).toBe(2);
    running.release();
    expect(running.connection.state).toBe('closing');
  });
});

describe('back-off', () => {
  test('one death costs nothing, and a crash loop spaces out the starts', async () => {
    const { acquire, opened } = harness({ acquireTimeout: 60_000 });
    const delays = [];
    for (let round = 0; round < 9; round++) {
      const before = performance.now();
      const holder = acquire('a');
      while (!holder.connection) await vi.advanceTimersToNextTimerAsync();
      delays.push(opened.at(-1).openedAt - before);
      holder.connection.close('died', death());
    }
    expect(delays).toEqual([0, 0, 100, 200, 400, 800, 1600, 3200, 5000]);
  });

  test('connections that die together are one failure', async () => {
    const { hold, acquire, opened } = harness();
    const holders = [await hold('a'), await hold('b'), await hold('c')];
    for (const { connection } of holders) connection.close('died', death());
    acquire('a');
    expect(opened).toHaveLength(4);
  });

  test('after failed starts, callers get the cause at once until the next try is due', async () => {
    const { acquire, hold, opened, server } = harness();
    const error = new MoorageError('START_FAILED', 'No');
    server.startError = error;
    for (const key of ['a', 'b']) {
      acquire(key);
      await tick(START_MS);
    }
    expect(acquire('a').error).toBe(error);
    expect(opened).toHaveLength(2);
    server.startError = undefined;
    await tick(100);
    await hold('a');
  });

  test('a reload ends it', async () => {
    const { pool, hold, acquire, opened } = harness();
    for (const key of ['a', 'b']) (await hold(key)).connection.close('died', death());
    acquire('a');
    expect(opened).toHaveLength(2);
    pool.retireAll('reload');
    expect(opened).toHaveLength(3);
  });
});

describe('a drain', () => {
  test('promise 1: lets running and accepted calls finish, and refuses new ones', async () => {
    const { pool, hold, acquire } = harness({ maxConnections: 1 });
    const running = await hold('a');
    const accepted = acquire('b');
    const done = vi.fn();
    pool.drain(10_000).then(done);
    expect(acquire('a').error.code).toBe('CLOSED');
    await tick(100);
    running.release();
    await tick(STOP_MS + START_MS);
    expect(accepted.lease.state).toBe('held');
    expect(done).not.toHaveBeenCalled();
    accepted.release();
    await tick(STOP_MS);
    expect(done).toHaveBeenCalled();
  });

  test('ends everything at the earliest deadline', async () => {
    const { pool, hold, acquire } = harness({ maxConcurrency: 1 });
    const running = await hold('a');
    const queued = acquire('a');
    const drains = Promise.all([pool.drain(10_000), pool.drain(100)]);
    await tick(99);
    expect(running.connection.state).toBe('busy');
    await tick(1 + STOP_MS);
    await drains;
    expect(running.connection).toMatchObject({ state: 'closed', closeReason: 'shutdown' });
    expect(queued.error.code).toBe('CLOSED');
  });

  test('refuses a pin that waits for a place', async () => {
    const { pool, hold, acquire } = harness({ maxConnections: 1 });
    await hold('a');
    const waiting = acquire('b', { kind: 'pin' });
    void pool.drain(10_000);
    expect(waiting.error.code).toBe('CLOSED');
  });

  test('does not wait for a pin or a session, and starts nothing for one', async () => {
    const { pool, hold, acquire, opened } = harness();
    await hold('a', { kind: 'pin' });
    await hold('b', { kind: 'session' });
    const waiting = acquire('c', { kind: 'pin' });
    void pool.drain(10_000);
    expect(opened.map(({ state }) => state)).toEqual(['closing', 'closing', 'closing']);
    expect(waiting.error.code).toBe('CLOSED');
  });
});
