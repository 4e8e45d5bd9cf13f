import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ACCEPT, ModernClient } from '../../eras/modern-client.js';
import { fixture, jsonOf, textOf } from '../../support/fixture.js';
import { TOKEN } from '../../support/gateway.js';
import { descendantsOf, isAlive } from '../../support/processes.js';
import { SDKS } from '../../support/sdk-clients.js';
import { STATE_LOST, startCluster, via } from './harness.js';

/** Keeps calls in flight on each client, each with a text of its own. */
function load(callers: ((tool: string, args: object) => Promise<unknown>)[]) {
  const tally = { sent: 0, answered: callers.map(() => 0), failures: [] as string[] };
  let isOn = true;
  let pause: Promise<unknown> | undefined;
  const lane = async (index: number) => {
    while (isOn) {
      const text = `call-${tally.sent++}`;
      try {
        expect(textOf(await callers[index]('echo', { text }))).toBe(text);
        tally.answered[index]++;
      } catch (error) {
        tally.failures.push(error.message);
      }
      await sleep(10);
      await pause;
    }
  };
  const lanes = callers.flatMap((_, index) => [lane(index), lane(index)]);
  return {
    tally,
    /** Resolves once every client has had more answers. */
    async progress() {
      const before = [...tally.answered];
      const hasAll = () => tally.answered.every((count, index) => count >= before[index] + 10);
      await expect.poll(hasAll, { timeout: 60_000 }).toBe(true);
    },
    /** The calls in flight go on, and no other begins until `event`. */
    holdUntil(event: Promise<unknown>) {
      pause = event;
      return event;
    },
    /** Resolves once every call has ended, one way or another. */
    async stop() {
      isOn = false;
      await Promise.all(lanes);
    },
  };
}

async function sdkCallers(url: string) {
  const callers = [];
  for (const sdk of [...SDKS, ...SDKS, ...SDKS]) {
    const { call } = await sdk.connect(sdk.http(url, TOKEN));
    callers.push((tool, args) => call(tool, args, { timeout: 600_000 }));
  }
  return callers;
}

function expectNoneRanTwice(server) {
  const texts = server.calls('echo').map(({ params }) => params.arguments.text);
  expect(new Set(texts).size).toBe(texts.length);
}

test('promise 4: SIGKILL of a replica under load leaves no process, hangs no call and runs none twice', async () => {
  const server = fixture({ mode: 'shared' });
  const { url, replicas, open, kill } = await startCluster({ main: server.config });
  const own = await open(replicas[0]);
  const traffic = load([...(await sdkCallers(`${url}/mcp/main`)), (tool, args) => own.call(tool, args)]);
  await traffic.progress();

  const forwarded = via(replicas[1].url, own);
  const plain = forwarded.post(
    { jsonrpc: '2.0', id: 'plain', method: 'tools/call', params: { name: 'wait', arguments: { name: 'a' } } },
    { Accept: 'application/json' },
  );
  const streamed = await forwarded.start('wait', { name: 'b' }).begun;
  await expect.poll(() => server.calls('wait').length).toBe(2);
  const tree = descendantsOf(replicas[0].pid);
  expect(tree).not.toEqual([]);
  // A process takes a while to die, and until then a call that has failed could be followed by another that fails.
  await traffic.holdUntil(kill(0));

  for (const reply of [plain, streamed])
    expect((await reply.answer()).error.data).toEqual({ code: 'CONNECTION_LOST', outcome: 'unknown' });
  await traffic.progress();
  await traffic.stop();
  await expect.poll(() => tree.filter(isAlive)).toEqual([]);
  expectNoneRanTwice(server);
  expect(server.calls('wait')).toHaveLength(2);
  // Only the calls that were in flight may fail: two for each client.
  expect(traffic.tally.failures.length).toBeLessThanOrEqual(14);
});

test('promise 1: a rolling restart fails no call to a shared server', async () => {
  const server = fixture({ mode: 'shared' });
  const { url, restart } = await startCluster({ main: server.config });
  const modern = new ModernClient(`${url}/mcp/main`);
  const traffic = load([...(await sdkCallers(`${url}/mcp/main`)), (tool, args) => modern.call(tool, args)]);
  for (const index of [0, 1, 2]) {
    await traffic.progress();
    await restart(index);
  }
  await traffic.progress();
  await traffic.stop();
  expect(traffic.tally.failures).toEqual([]);
  expectNoneRanTwice(server);
});

test.each(['kill', 'restart'])(
  'promise 5: after a %s, only those who held state hear STATE_LOST, once',
  async (how) => {
    const cluster = await startCluster({ main: fixture().config, other: fixture().config });
    const { replicas, open } = cluster;
    const [stateful, reader, merged] = await Promise.all([
      open(replicas[0]),
      open(replicas[0]),
      open(replicas[0], '/mcp'),
    ]);
    const scope = (name: string, origin: string) => new ModernClient(`${origin}/mcp/main`, { scope: name });
    await reader.request('resources/subscribe', { uri: 'file:///a' });
    await reader.request('logging/setLevel', { level: 'debug' });
    for (let turn = 0; turn < 3; turn++)
      await Promise.all([reader.call('echo'), scope('reader', replicas[0].url).call('echo')]);
    await Promise.all([
      stateful.call('count'),
      merged.call('main__count'),
      scope('job', replicas[0].url).call('count'),
    ]);
    await cluster[how](0);

    expect(jsonOf(await reader.call('inspect'))).toMatchObject({
      subscriptions: ['file:///a'],
      level: 'debug',
      handshake: { clientInfo: { name: 'test' } },
    });
    expect(textOf(await scope('reader', cluster.url).call('count'))).toBe('1');
    expect(textOf(await merged.call('other__count'))).toBe('1');
    for (const [client, tool] of [
      [stateful, 'count'],
      [merged, 'main__count'],
      [scope('job', cluster.url), 'count'],
    ]) {
      await expect(client.call(tool)).rejects.toMatchObject(STATE_LOST);
      for (const count of ['1', '2', '3']) expect(textOf(await client.call(tool))).toBe(count);
    }
  },
);

test("the old owner's event ids neither hang nor match new events, and a dormant session moves too", async () => {
  const server = fixture({ mode: 'shared', sessionTimeout: '2s' });
  const { replicas, open, kill } = await startCluster({ main: server.config });
  const sleeper = await open(replicas[0]);
  await sleeper.call('echo');
  const client = await open(replicas[0]);
  const direct = via(replicas[0].url, client);
  const main = await direct.listen();
  await direct.call('emit', { method: 'notifications/tools/list_changed', params: {}, count: 20 });
  const cut = await direct.start('wait', { name: 'old' }).begun;
  await expect.poll(() => cut.lastEventId && main.lastEventId).toBeDefined();
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  await expect
    .poll(async () => (await replicas[0].sessions()).map(({ state }) => state))
    .toContain('dormant');
  await kill(0);

  const running = await Promise.all([1, 2, 3].map(() => client.start('wait', { name: 'new' }).begun));
  const resumed = await client.listen(cut.lastEventId);
  expect((await resumed.done).messages).toMatchObject([{ id: 2, error: { data: { outcome: 'unknown' } } }]);
  const next = await client.listen(main.lastEventId);
  await expect
    .poll(() => next.received('notifications/message').map(({ params }) => params.data))
    .toEqual([expect.stringContaining('moved to another replica')]);
  await expect.poll(() => server.calls('wait')).toHaveLength(4);
  await client.call('open', { name: 'new' });
  for (const reply of running) expect(await reply.answer()).toHaveProperty('result');
  expect(textOf(await sleeper.call('echo', { text: 'awake' }))).toBe('awake');
});

test('a draining replica finishes its calls, with their questions and streams, while their session goes on elsewhere', async () => {
  const server = fixture({ mode: 'shared' });
  const { replicas, open } = await startCluster({ main: server.config });
  const client = via(replicas[1].url, await open(replicas[0]));
  const asking = client.start('ask');
  await expect.poll(() => asking.received('elicitation/create')).toHaveLength(1);
  const cancelled = await client.start('wait', { name: 'a' }).begun;
  const deleted = await client.start('wait', { name: 'b' }).begun;
  const main = await client.listen();
  replicas[0].child.kill('SIGTERM');
  await main.done;

  const { pid } = jsonOf(await client.call('inspect'));
  asking.drop();
  const resumed = await via(replicas[2].url, client).listen(asking.lastEventId);
  await client.respond(asking.received('elicitation/create')[0], ACCEPT);
  const answer = jsonOf((await resumed.answer()).result);
  expect(answer.result).toEqual(ACCEPT);
  expect(answer.pid).not.toBe(pid);

  await client.notify('notifications/cancelled', { requestId: 2 });
  expect((await cancelled.done).messages).toEqual([]);
  await client.delete();
  expect((await deleted.answer()).error.data.code).toBe('SESSION_ENDED');
  expect((await replicas[0].exited).code).toBe(0);
});

test('a replica that freezes hangs no call, and gives up its sessions when it thaws', async () => {
  const server = fixture();
  const { replicas, open } = await startCluster({ main: server.config });
  const client = via(replicas[1].url, await open(replicas[0]));
  await client.call('count');
  const [first] = server.pids();
  const waiting = await client.start('wait', { name: 'a' }).begun;
  replicas[0].child.kill('SIGSTOP');
  expect((await waiting.answer()).error.data.code).toBe('CONNECTION_LOST');
  await expect(client.call('count')).rejects.toMatchObject(STATE_LOST);
  expect(textOf(await client.call('count'))).toBe('1');

  const early = via(replicas[0].url, client).call('inspect');
  replicas[0].child.kill('SIGCONT');
  expect(jsonOf(await early).pid).not.toBe(first);
  await expect.poll(() => isAlive(first)).toBe(false);
  expect(textOf(await via(replicas[0].url, client).call('count'))).toBe('2');
});
