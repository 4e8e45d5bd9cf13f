import { describe, expect, test } from 'vitest';
import { fixture, jsonOf, textOf } from '../support/fixture.js';
import { isAlive } from '../support/processes.js';
import { failureOf, poolFor, setUp } from './harness.js';

describe('idling out', () => {
  test('promise 1: a 500 ms call survives a 50 ms idle window, and the eviction comes afterwards', async () => {
    const { call, closed } = setUp({ idleTimeout: 50 });
    const [slow, short] = await Promise.all([call('sleep', { ms: 500 }), call('sleep', { ms: 0 })]);
    expect(slow).toEqual(short);
    await closed('idle');
    expect(isAlive(jsonOf(slow).pid)).toBe(false);
  });

  test('a call during the eviction gets a fresh connection, silently', async () => {
    const { call, stats, server } = setUp({ idleTimeout: 0 });
    await call('count');
    // Timers of one length fire in order, so this one follows the idle timer directly.
    await new Promise((resolve) => setTimeout(resolve, 0));
    expect(stats().connections).toMatchObject([{ retired: 'idle' }]);
    expect(textOf(await call('count'))).toBe('1');
    expect(server.pids()).toHaveLength(2);
  });

  test('a listing holds one lease across its pages, also through a reload', async () => {
    const { pool, server, sent, closed } = setUp({ idleTimeout: 0, flags: ['--page-size', '1'] });
    const lease = await pool.acquire('main');
    const listing = pool.listTools('main');
    lease.release();
    pool.reload({ mcpServers: { main: { ...server.config, idleTimeout: 1 } } });
    const tools = await listing;
    expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['echo', 'crash']));
    expect(sent('tools/list').map(({ pid }) => pid)).toEqual(tools.map(() => server.pids()[0]));
    await closed('reload');
  });

  test('a call that throws releases its lease', async () => {
    const { call, stats, closed } = setUp({ idleTimeout: 50 });
    await expect(call('fail')).rejects.toThrow('Bad arguments');
    expect(stats().leases).toBe(0);
    await closed('idle');
  });
});

describe('scopes', () => {
  test('promise 3: each has its own state, and so have the calls that name none', async () => {
    const { call, server } = setUp();
    const counts = await Promise.all(['a', 'b', undefined, 'a'].map((scope) => call('count', {}, { scope })));
    expect(counts.map(textOf)).toEqual(['1', '1', '1', '2']);
    expect(server.pids()).toHaveLength(3);
  });

  test('a release lets accepted calls finish on the old state, and the name starts afresh', async () => {
    const { pool, call, closed } = setUp({ maxConcurrency: 1 });
    const count = () => call('count', {}, { scope: 'a' }).then(textOf);
    const accepted = [count(), count()];
    pool.releaseScope('a');
    expect(await Promise.all([...accepted, count()])).toEqual(['1', '2', '1']);
    await closed('released');
  });

  test('at maxConnections a scope without state gives way, and one with state does not', async () => {
    const { pool, call, closed } = setUp({ maxConnections: 1, acquireTimeout: 10_000 });
    await call('echo', {}, { scope: 'reader' });
    await call('count', {}, { scope: 'writer' });
    await closed('capacity');
    const late = call('echo', {}, { scope: 'late' });
    expect(textOf(await call('count', {}, { scope: 'writer' }))).toBe('2');
    expect(pool.stats().servers.main.waiting).toBe(1);
    pool.releaseScope('writer', 'main');
    await late;
  });

  test('promise 3: two pools share nothing', async () => {
    const { config } = fixture();
    const pools = [poolFor({ main: config }).pool, poolFor({ main: config }).pool];
    const count = (pool) => pool.callTool('main', 'count', {}, { scope: 'same' }).then(textOf);
    expect(await Promise.all(pools.map(count))).toEqual(['1', '1']);
    await pools[0].close();
    expect(await count(pools[1])).toBe('2');
  });
});

describe('a lease', () => {
  test('promise 1: holds its connection past the idle window and a retirement', async () => {
    const { pool, stats, closed } = setUp({ idleTimeout: 0, maxLifetime: 50 });
    const lease = await pool.acquire('main');
    await lease.callTool('count');
    await expect.poll(() => stats().connections[0].retired).toBe('lifetime');
    const last = lease.callTool('count', { ms: 20 });
    await lease[Symbol.asyncDispose]();
    lease.release();
    expect(textOf(await last)).toBe('2');
    expect(await failureOf(lease.listTools())).toMatchObject({ code: 'CLOSED', outcome: 'not-sent' });
    await closed('lifetime');
  });

  test('never moves to another process', async () => {
    const { pool, server } = setUp();
    const lease = await pool.acquire('main');
    await failureOf(lease.callTool('crash'));
    const error = await failureOf(lease.callTool('count'));
    expect(error).toMatchObject({ code: 'SERVER_EXITED', outcome: 'not-sent' });
    expect(server.pids()).toHaveLength(1);
  });

  test('can be given up while it waits, and the start goes on', async () => {
    const { pool, stats } = setUp();
    const controller = new AbortController();
    const waiting = pool.acquire('main', { signal: controller.signal });
    controller.abort();
    expect(await failureOf(waiting)).toMatchObject({ code: 'CANCELLED', outcome: 'not-sent' });
    await expect.poll(() => stats().connections).toMatchObject([{ state: 'idle', leases: [] }]);
  });

  test('promise 1: is held by a task until its result is fetched', async () => {
    const { pool, stats, closed, server } = setUp({ idleTimeout: 5000, maxLifetime: 50 });
    const params = { name: 'wait', arguments: { name: 'gate' }, task: {} };
    const lease = await pool.acquire('main');
    const { taskId } = (await lease.request('tools/call', params)).task;
    await expect.poll(() => stats().connections[0].retired).toBe('lifetime');
    expect(stats().connections[0].leases.map(({ kind }) => kind)).toContain('task');
    const opened = lease.callTool('open', { name: 'gate' });
    lease.release();
    await opened;
    expect((await pool.request('main', 'tasks/get', { taskId })).status).toBe('completed');
    expect(jsonOf(await pool.request('main', 'tasks/result', { taskId })).pid).toBe(server.pids()[0]);
    await closed('lifetime');
  });
});

describe('close', () => {
  test('promise 1: lets accepted calls finish, refuses new ones, and leaves no process', async () => {
    const { pool, call, living } = setUp();
    const accepted = call('count', { ms: 50 });
    const closing = [pool.close(), pool[Symbol.asyncDispose]()];
    for (const late of [call('echo'), pool.acquire('main'), pool.listTools('main')])
      expect(await failureOf(late)).toMatchObject({ code: 'CLOSED', outcome: 'not-sent' });
    await Promise.race(closing);
    expect(living()).toEqual([]);
    expect(textOf(await accepted)).toBe('1');
  });

  test('ends what still runs at the deadline, and does not wait for a lease', async () => {
    const { pool, call, started } = setUp();
    await pool.acquire('main');
    const running = failureOf(call('wait', { name: 'never' }));
    await started('wait');
    await pool.close({ drainTimeout: '20ms' });
    expect(await running).toMatchObject({ code: 'CLOSED', outcome: 'unknown' });
  });
});

describe('reload', () => {
  test('promise 2: five changes, one during a call, leave only the newest process', async () => {
    const { pool, server, inspect, living } = setUp();
    const lease = await pool.acquire('main');
    const running = lease.callTool('wait', { name: 'gate' });
    let newest = {};
    for (const ROUND of '12345') {
      pool.reload({ mcpServers: { main: { ...server.config, env: { ROUND } } } });
      newest = await inspect();
      expect(newest.env.ROUND).toBe(ROUND);
    }
    await lease.callTool('open', { name: 'gate' });
    lease.release();
    expect(jsonOf(await running).pid).toBe(server.pids()[0]);
    await expect.poll(living).toEqual([newest.pid]);
  });

  test('keeps an untouched server, drains a removed one, and ignores a bad config', async () => {
    const { pool, server, call, living } = setUp();
    await call('count');
    expect(() => pool.reload({ mcpServers: { main: { command: 7 } } })).toThrow(/command/);
    pool.reload({ mcpServers: { main: server.config, added: server.config } });
    expect(Object.keys(pool.stats().servers)).toEqual(['main', 'added']);
    const running = call('count', { ms: 20 });
    pool.reload({ mcpServers: { added: server.config } });
    expect((await failureOf(call('echo'))).code).toBe('UNKNOWN_SERVER');
    expect(textOf(await running)).toBe('2');
    await expect.poll(living).toEqual([]);
  });
});
