import { expect, test } from 'vitest';
import { jsonOf, textOf } from '../support/fixture.js';
import { SDKS } from '../support/sdk-clients.js';
import { failureOf, setUp } from './harness.js';

const PROGRESS =
  '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":$ID,"progress":1}}\n';

// Fails: the SDK handles a notification one microtask later than a response, and the transport leaves it none.
test.each(SDKS)('the $name client gets progress that arrives together with the result', async (sdk) => {
  const { call } = await sdk.connect(setUp().pool.transport('main'));
  const heard = [];
  const burst = `${PROGRESS.repeat(3)}{"jsonrpc":"2.0","id":$ID,"result":{"content":[]}}\n`;
  await call('raw', { pieces: [burst] }, { onprogress: (update) => heard.push(update) });
  expect(heard).toHaveLength(3);
});

test.each(SDKS)('the $name client gets results, progress and questions', async (sdk) => {
  const { pool, closed, living } = setUp();
  const { client, call, errors } = await sdk.connect(pool.transport('main'), {
    capabilities: { elicitation: {} },
    answers: { 'elicitation/create': () => ({ action: 'decline' }) },
  });
  expect(client.getServerVersion().name).toBe('fixture');
  const progress = await new Promise((onprogress) => {
    call('raw', { pieces: [PROGRESS] }, { onprogress }).catch(() => {});
  });
  expect(progress).toEqual({ progress: 1 });
  expect(jsonOf(await call('ask')).result).toEqual({ action: 'decline' });
  await client.close();
  await closed('session-ended');
  expect([living(), errors, pool.stats().sessions]).toEqual([[], [], { live: 0, dormant: 0 }]);
});

test('promise 3: each transport is a session of its own, however quiet', async () => {
  const { connect, call, closed } = setUp({ idleTimeout: 20, detachGrace: 0, sessionTimeout: 1 });
  const clients = await Promise.all([connect(), connect()]);
  const count = () => Promise.all(clients.map((client) => client.call('count').then(textOf)));
  expect(await count()).toEqual(['1', '1']);
  await call('count');
  await closed('idle');
  expect(await count()).toEqual(['2', '2']);
});

test("a scope's state outlives a transport, and is shared with the pool's own calls", async () => {
  const { connect, call } = setUp();
  const first = await connect({ scope: 'a' });
  await first.call('count');
  await first.client.close();
  const second = await connect({ scope: 'a' });
  expect(textOf(await second.call('count'))).toBe('2');
  expect(textOf(await call('count', {}, { scope: 'a' }))).toBe('3');
});

test("closing a transport cancels its calls, and nobody else's", async () => {
  const { connect, call, started, sent } = setUp();
  const [leaving, staying] = await Promise.all([connect({ scope: 'a' }), connect({ scope: 'a' })]);
  const [cut, kept] = [failureOf(leaving.call('wait', { name: 'x' })), staying.call('wait', { name: 'x' })];
  await started('wait', 2);
  await leaving.client.close();
  await call('open', { name: 'x' }, { scope: 'a' });
  await Promise.all([cut, kept]);
  expect(sent('notifications/cancelled')).toHaveLength(1);
});

test('closing the pool delivers a running call, then closes the transport', async () => {
  const { pool, connect, started } = setUp();
  const { client, call } = await connect();
  const closed = new Promise((resolve) => {
    client.onclose = resolve;
  });
  const running = call('count', { ms: 100 });
  await started('count');
  await Promise.all([pool.close(), closed]);
  expect(textOf(await running)).toBe('1');
  expect((await failureOf(pool.transport('main').start())).code).toBe('CLOSED');
});

test('a misused transport says how', async () => {
  const { pool } = setUp();
  expect(() => pool.transport('mian')).toThrow(/no server "mian"/);
  const transport = pool.transport('main');
  expect((await failureOf(transport.send({}))).code).toBe('CLOSED');
  await transport.start();
  for (const attempt of [() => transport.start(), () => transport.send({ method: 'ping' })])
    expect((await failureOf(attempt())).code).toBe('INVALID_ARGUMENT');
});
