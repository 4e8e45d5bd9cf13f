import { describe, expect, test, vi } from 'vitest';
import { death, harness, START_MS, STOP_MS, tick } from './harness.js';

describe('maxConnections', () => {
  test('callers wait in order, and a latecomer does not take a place that is coming free', async () => {
    const { hold, acquire, grants } = harness({ maxConnections: 1 });
    const first = await hold('a');
    const onGranted = (lease) => lease.release();
    for (const key of ['b', 'c', 'd']) acquire(key, { onGranted });
    first.release();
    acquire('a', { label: 'late', onGranted });
    await tick(4 * (STOP_MS + START_MS));
    expect(grants).toEqual(['a', 'b', 'c', 'd', 'late']);
  });

  test('promise 5: a connection counts until it has closed', async () => {
    const { hold, acquire, opened } = harness({ maxConnections: 1 });
    (await hold('a')).release();
    acquire('b');
    await tick(STOP_MS - 1);
    expect(opened).toHaveLength(1);
    await tick(1);
    expect(opened).toHaveLength(2);
  });

  test('promise 1: a waiter fails after acquireTimeout, naming the cap, and cuts nobody off', async () => {
    const { hold, acquire } = harness({ maxConnections: 1 });
    const running = await hold('a');
    const waiter = acquire('b');
    await tick(499);
    expect(waiter.error).toBeUndefined();
    await tick(1);
    expect(waiter.error).toMatchObject({ code: 'ACQUIRE_TIMEOUT', outcome: 'not-sent' });
    expect(waiter.error.message).toMatch(/maxConnections \(1\).*500ms.*1 busy/);
    expect(running.connection).toMatchObject({ state: 'busy', closeReason: undefined });
  });

  test('a waiter that gives up leaves no timer, and nothing is evicted for it', async () => {
    const { hold, acquire } = harness({ maxConnections: 1 });
    const running = await hold('a');
    acquire('b').release();
    expect(vi.getTimerCount()).toBe(0);
    running.release();
    expect(running.connection.state).toBe('idle');
  });

  test('a waiter gets a connection as soon as that will have it, also if it is not idle', async () => {
    const { hold, acquire } = harness({ maxConnections: 1 });
    await hold('a', { kind: 'control' });
    const running = await hold('a');
    const waiter = acquire('a', { accepts: () => running.lease.state === 'over' });
    expect(waiter.connection).toBeUndefined();
    running.release();
    expect(waiter.connection).toBe(running.connection);
  });
});

describe('making room', () => {
  test('takes the connection idle longest, and one for any number of waiters on a key', async () => {
    const { hold, acquire, opened } = harness({ maxConnections: 2 });
    const [a, b] = [await hold('a'), await hold('b')];
    b.release();
    await tick(1);
    a.release();
    acquire('c');
    acquire('c');
    expect(opened.map(({ closeReason }) => closeReason)).toEqual([undefined, 'capacity']);
  });

  test('spares an idle connection with private state', async () => {
    const { hold, acquire } = harness({ maxConnections: 1 });
    const stateful = await hold('a');
    stateful.connection.resource.hasPrivateState = true;
    stateful.release();
    const waiter = acquire('b');
    await tick(500);
    expect(waiter.error.code).toBe('ACQUIRE_TIMEOUT');
    expect(stateful.connection.state).toBe('idle');
  });

  test('takes an idle connection first, then the session away longest, never one that is back', async () => {
    const { pool, hold, acquire, opened } = harness({ maxConnections: 4 });
    const sessions = [];
    for (const key of ['recent', 'longest', 'back']) sessions.push(await hold(key, { kind: 'session' }));
    for (const { lease, connection } of sessions.toReversed())
      pool.offer(lease, () => connection.retire('session-expired'));
    pool.offer(sessions[2].lease, undefined);
    (await hold('idle')).release();
    const closing = () => opened.filter(({ isOpen }) => !isOpen).map(({ key }) => key);
    acquire('1');
    expect(closing()).toEqual(['idle']);
    acquire('2');
    expect(closing()).toEqual(['longest', 'idle']);
    acquire('3');
    acquire('4');
    expect(closing()).toEqual(['recent', 'longest', 'idle']);
  });

  test('a session that is away while its connection starts gives way once it has started', async () => {
    const { pool, acquire, opened } = harness({ maxConnections: 1 });
    const away = acquire('a', { kind: 'session' });
    pool.offer(away.lease, () => opened[0].retire('session-expired'));
    const waiter = acquire('b');
    await tick(START_MS + STOP_MS + START_MS);
    expect(waiter.lease.state).toBe('held');
  });
});

describe('maxConcurrency', () => {
  test('calls take turns in order, and other leases need none', async () => {
    const { acquire, grants, opened } = harness({ maxConcurrency: 2 });
    const calls = ['1', '2', '3', '4'].map((label) => acquire('a', { label }));
    acquire('a', { kind: 'control', label: 'control' });
    await tick(START_MS);
    expect(grants).toEqual(['1', '2', 'control']);
    calls[2].release();
    expect(grants).toHaveLength(3);
    calls[0].release();
    acquire('a', { label: 'late' });
    expect(grants.slice(3)).toEqual(['4']);
    expect(opened).toHaveLength(1);
  });

  test('a turn freed from inside another grant goes to the first in line', async () => {
    const { acquire, grants } = harness({ maxConcurrency: 1 });
    const first = acquire('a', { label: '1' });
    acquire('a', { label: '2' });
    acquire('a', { kind: 'control', label: 'control', onGranted: () => first.release() });
    acquire('a', { label: '3' });
    await tick(START_MS);
    expect(grants).toEqual(['1', 'control', '2']);
  });

  test('every waiter fails after acquireTimeout, naming the cap', async () => {
    const { acquire } = harness({ maxConcurrency: 1 });
    const [, ...waiters] = [acquire('a'), acquire('a'), acquire('a')];
    await tick(START_MS + 500);
    for (const { error } of waiters) expect(error.message).toContain('maxConcurrency (1)');
  });

  test('a call that waited behind a death runs on the next connection', async () => {
    const { hold, acquire } = harness({ maxConcurrency: 1 });
    const running = await hold('a');
    const queued = acquire('a');
    running.connection.close('died', death());
    await tick(START_MS);
    expect(queued.connection.id).toBe(2);
  });
});
