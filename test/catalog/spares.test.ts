import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { setUp } from '../library/harness.js';
import { death, harness, STOP_MS, tick } from '../pool/harness.js';
import { fixture, jsonOf } from '../support/fixture.js';
import { gatewayFor } from '../support/gateway.js';
import { isAlive } from '../support/processes.js';
import { site } from './harness.js';

const LIBRARY = new URL('../../dist/index.js', import.meta.url).href;

const sparesIn = (stats) => stats.connections.filter(({ isBlank, state }) => isBlank && state === 'idle');

test("a first call runs on a spare, with the client's own handshake, and the spare is replaced", async () => {
  const { fill, start, server } = site();
  await fill();
  const { editor, gateway } = await start({ warm: 1, idleTimeout: 0 });
  const spares = () => sparesIn(gateway.stats().servers.main).map(({ pid }) => pid);
  await expect.poll(spares).toHaveLength(1);
  const [pid] = spares();
  const { look } = await editor();
  expect(server.pids()).not.toContain(pid);
  expect(await look()).toMatchObject({ pid, client: 'test' });
  await expect.poll(spares).toHaveLength(1);
  expect(spares()).not.toContain(pid);
});

test('spares count toward maxConnections, and give way there', async () => {
  const { stats, inspect, pool, eventsOf } = setUp({ warm: 5, maxConnections: 2, acquireTimeout: 0 });
  await expect.poll(() => sparesIn(stats())).toHaveLength(2);
  await Promise.all([inspect({ scope: 'a' }), inspect({ scope: 'b' })]);
  expect([sparesIn(stats()), eventsOf('connection.opened').length]).toEqual([[], 2]);
  pool.releaseScope('a');
  await expect.poll(() => sparesIn(stats())).toHaveLength(1);
});

test('a reload replaces the spares with those of the new definition', async () => {
  const { config } = fixture({ warm: 1 });
  const { gateway, pids, living, connect } = await gatewayFor({ main: config });
  await expect.poll(pids).toHaveLength(1);
  gateway.reload({ mcpServers: { main: { ...config, env: { EDITION: 'second' } } } });
  await expect.poll(pids).toHaveLength(2);
  await expect.poll(living).toEqual([pids()[1]]);
  expect(jsonOf(await (await connect()).call('inspect'))).toMatchObject({
    pid: pids()[1],
    env: { EDITION: 'second' },
  });
});

test('promise 2: a spare does not keep its host alive, and goes with it', async () => {
  const program = `
    import { createPool } from ${JSON.stringify(LIBRARY)};
    const waiting = setInterval(() => {}, 1000);
    createPool({
      mcpServers: { main: ${JSON.stringify(fixture({ warm: 1 }).config)} },
      onEvent: ({ pid }) => (console.log(String(pid)), clearInterval(waiting)),
    });`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program]);
  await expect.poll(() => isAlive(Number(stdout))).toBe(false);
});

test('spares that keep dying are started ever more rarely, and hold up no caller', async () => {
  const { pool, hold } = harness();
  const starts = [];
  pool.keepSpares(1, (connection) => ({
    launch() {
      starts.push(performance.now());
      setTimeout(() => connection.close('start-failed', death()), 1);
    },
    setBusy() {},
    unlisted() {},
    close: async () => {},
  }));
  await tick(60_000);
  const gaps = starts.slice(1).map((at, index) => at - starts[index] - 1);
  expect(gaps).toEqual([500, 1000, 2000, 4000, 8000, 16_000]);
  expect(pool.backoff.lastError.code).toBe('SERVER_EXITED');
  pool.keepSpares(0);
  (await hold('a')).release();
  await tick(STOP_MS);
});
