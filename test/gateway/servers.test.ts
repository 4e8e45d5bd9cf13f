import { describe, expect, test } from 'vitest';
import { fixture, jsonOf, textOf } from '../support/fixture.js';
import { gatewayFor, gatewayWithFixture } from '../support/gateway.js';
import { initialize } from '../support/http-client.js';
import { descendantsOf, isAlive } from '../support/processes.js';
import { failure, inspect, range, STUBBORN_TREE } from './helpers.js';

test('promise 2: DELETE ends a wrapper, a server that ignores EOF and SIGTERM, and its child', async () => {
  const { connect, pids } = await gatewayFor({ main: STUBBORN_TREE });
  const client = await connect();
  const tree = [...pids(), ...descendantsOf(pids()[0])];
  expect(tree).toHaveLength(3);
  await client.delete();
  await expect.poll(() => tree.filter(isAlive), { timeout: 10_000 }).toEqual([]);
});

test('promise 1: calls outlast an idle window of 100 ms, and one after the eviction gets a fresh process', async () => {
  const { connect, gateway, pids } = await gatewayWithFixture({ mode: 'shared', idleTimeout: 100 });
  const client = await connect();
  const [long] = await Promise.all([client.call('sleep', { ms: 1000 }), client.call('sleep', { ms: 10 })]);
  expect(jsonOf(long).pid).toBe(pids().at(-1));
  const open = () => gateway.stats().servers.main.connections.filter(({ retired }) => !retired);
  await expect.poll(open, { interval: 1 }).toEqual([]);
  expect((await inspect(client)).pid).not.toBe(jsonOf(long).pid);
});

test("promise 1: one call's -32602 leaves its sibling running", async () => {
  const { connect, server } = await gatewayWithFixture();
  const client = await connect();
  const sibling = client.call('wait', { name: 'a' });
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  await expect(client.call('fail')).rejects.toMatchObject({ code: -32602, message: 'Bad arguments' });
  await client.call('open', { name: 'a' });
  expect(jsonOf(await sibling).pid).toBe(server.pids()[0]);
});

describe('a server that exits', () => {
  test('promise 4: during a call gives its exit code and reason, once, and is not asked again', async () => {
    const { connect, gateway, server } = await gatewayWithFixture();
    const client = await connect();
    await client.call('count');
    await expect(client.call('crash')).rejects.toMatchObject({
      message: expect.stringMatching(/code 7.*out of cheese/s),
      data: { code: 'SERVER_EXITED', exitCode: 7, outcome: 'unknown' },
    });
    expect(gateway.stats().servers.main.lastError.message).toContain('out of cheese');
    expect(textOf(await client.call('count'))).toBe('1');
    expect(server.calls('crash')).toHaveLength(1);
  });

  test('at every start gives its reason, is restarted ever less often, and leaves no session', async () => {
    const broken = fixture({}, '--exit-at-start', 'No API key').config;
    const { client, connect, pids, sessions } = await gatewayFor({ broken, healthy: fixture().config });
    for (const _ of range(0, 20)) {
      expect((await client('broken').post(initialize()).answer()).error).toMatchObject({
        message: expect.stringMatching(/code 3.*No API key/s),
        ...failure('START_FAILED'),
      });
    }
    expect(pids().length).toBeLessThan(10);
    expect(sessions()).toEqual({ live: 0, dormant: 0 });
    expect(textOf(await (await connect('healthy')).call('count'))).toBe('1');
  });
});

describe('reload', () => {
  test('promise 1: five reloads, one during a call, cut nothing off and leave only the newest process', async () => {
    const untouched = fixture().config;
    const serversAt = (edition: number) => ({
      main: { ...untouched, env: { EDITION: `${edition}` } },
      untouched,
    });
    const { gateway, connect, living } = await gatewayFor(serversAt(0));
    const [client, bystander] = [await connect('main'), await connect('untouched')];
    await bystander.call('count');
    await client.request('tools/list');

    let running: Promise<unknown>;
    for (const edition of range(1, 6)) {
      if (edition === 3) {
        const call = client.start('progress', { steps: 2, ms: 300 }, 'p');
        running = (await call.begun).answer();
      }
      gateway.reload({ mcpServers: serversAt(edition) });
      expect((await inspect(client)).env.EDITION).toBe(`${edition}`);
    }
    expect(await running).toHaveProperty('result');
    await expect.poll(living).toEqual([(await inspect(bystander)).pid, (await inspect(client)).pid]);
    expect(textOf(await bystander.call('count'))).toBe('2');
  });

  test('promise 1: a removed server finishes its calls, then ends its sessions', async () => {
    const kept = fixture().config;
    const { gateway, connect, living, client } = await gatewayFor({ removed: fixture().config, kept });
    const session = await connect('removed');
    const main = await session.listen();
    const call = await session.start('progress', { steps: 2, ms: 150 }, 'p').begun;
    gateway.reload({ mcpServers: { kept } });
    expect((await client('removed').post(initialize()).done).status).toBe(404);
    expect(await call.answer()).toHaveProperty('result');
    await main.done;
    expect((await session.start('echo').done).status).toBe(404);
    expect(living()).toEqual([]);
  });

  test('a bad config changes nothing', async () => {
    const { gateway, connect, server } = await gatewayWithFixture();
    const client = await connect();
    await client.call('count');
    const main = { ...server.config, idleTimeout: 'soon' };
    expect(() => gateway.reload({ mcpServers: { main } })).toThrow(/idleTimeout/);
    expect(textOf(await client.call('count'))).toBe('2');
  });
});
