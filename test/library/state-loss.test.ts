import { expect, test } from 'vitest';
import { textOf } from '../support/fixture.js';
import { failureOf, setUp } from './harness.js';

const scope = { scope: 'a' };

test.each([
  ['idle', { idleTimeout: 20 }, () => {}, 'idleTimeout'],
  ['lifetime', { maxLifetime: 20 }, () => {}, 'maxLifetime'],
  ['died', {}, ({ server }) => process.kill(server.pids()[0], 'SIGKILL'), 'SIGKILL'],
  [
    'reload',
    {},
    ({ pool, server }) => pool.reload({ mcpServers: { main: { ...server.config, idleTimeout: '1m' } } }),
    'config changed',
  ],
])(
  'promise 5: a scope that loses state (%s) is told once, and why',
  async (reason, settings, lose, words) => {
    const context = setUp(settings);
    const { call, closed, eventsOf, server } = context;
    await call('count', {}, scope);
    lose(context);
    await closed(reason);
    expect(eventsOf('state.lost')).toMatchObject([{ server: 'main', reason }]);
    const error = await failureOf(call('count', {}, scope));
    expect(error).toMatchObject({ code: 'STATE_LOST', outcome: 'not-sent' });
    expect(error.message).toContain(words);
    expect(textOf(await call('count', {}, scope))).toBe('1');
    expect(server.calls('count')).toHaveLength(2);
  },
);

test('lists, pings and other scopes do not use up the error', async () => {
  const { pool, call, closed } = setUp({ idleTimeout: 50 });
  await call('count', {}, scope);
  await closed('idle');
  await Promise.all([
    pool.listTools('main', scope),
    pool.request('main', 'ping', undefined, scope),
    call('echo', {}, { scope: 'b' }),
  ]);
  expect((await failureOf(call('echo', {}, scope))).code).toBe('STATE_LOST');
});

test('a call that failed with the death counts as the telling', async () => {
  const { call } = setUp();
  await call('count', {}, scope);
  expect((await failureOf(call('crash', {}, scope))).code).toBe('SERVER_EXITED');
  expect(textOf(await call('count', {}, scope))).toBe('1');
});

test('after read-only calls alone, reconnecting is silent', async () => {
  const { pool, call, stats, closed, eventsOf } = setUp({ idleTimeout: 0 });
  const lease = await pool.acquire('main', scope);
  await lease.callTool('echo');
  await expect.poll(() => stats().connections[0].hasPrivateState).toBe(false);
  lease.release();
  await closed('idle');
  expect(eventsOf('state.lost')).toEqual([]);
  expect(textOf(await call('count', {}, scope))).toBe('1');
});

// Fails: the listing that fetches the annotations holds no lease.
test('it is silent too if the idle window is shorter than a listing', async () => {
  const { call, closed, eventsOf } = setUp({ idleTimeout: 0, flags: ['--page-size', '1'] });
  await call('echo', {}, scope);
  await closed('idle');
  expect(eventsOf('state.lost')).toEqual([]);
  expect(textOf(await call('count', {}, scope))).toBe('1');
});

test('onStateLoss "continue" leaves only the event', async () => {
  const { call, closed, eventsOf } = setUp({ idleTimeout: 20, onStateLoss: 'continue' });
  await call('count', {}, scope);
  await closed('idle');
  expect(eventsOf('state.lost')).toHaveLength(1);
  expect(textOf(await call('count', {}, scope))).toBe('1');
});

test('a release forgets the loss', async () => {
  const { pool, call, closed } = setUp({ idleTimeout: 20 });
  await call('count', {}, scope);
  await closed('idle');
  pool.releaseScope('a');
  expect(textOf(await call('count', {}, scope))).toBe('1');
});

test("a transport's session is told once, and carries on without a new handshake", async () => {
  const { connect, server, closed } = setUp();
  const client = await connect();
  await client.call('count');
  process.kill(server.pids()[0], 'SIGKILL');
  await closed('died');
  const error = await failureOf(client.call('count'));
  expect(error).toMatchObject({ code: 1021, data: { code: 'STATE_LOST', outcome: 'not-sent' } });
  expect(textOf(await client.call('count'))).toBe('1');
});
