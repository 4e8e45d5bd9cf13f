import { expect, test } from 'vitest';
import { jsonOf } from '../support/fixture.js';
import { ACCEPT, gatewayWith, META } from './modern-client.js';

const accepting = ({ inputRequests, requestState }) => ({
  requestState,
  inputResponses: Object.fromEntries(Object.keys(inputRequests).map((key) => [key, ACCEPT])),
});

/** A modern client with a legacy process of its own. `signal` resolves once Moorage has read what that sets off. */
async function scoped(settings = {}) {
  const { modern, server } = await gatewayWith('legacy', { settings });
  const client = modern({ scope: 'mine' });
  const listen = await client.listen({ toolsListChanged: true });
  const start = (args, more = {}, progressToken = 'first') =>
    client.start('tools/call', {
      name: 'ask',
      arguments: args,
      _meta: { progressToken, [`${META}logLevel`]: 'info' },
      ...more,
    });
  let signals = 0;
  async function signal() {
    signals++;
    process.kill(server.received('tools/call')[0].pid, 'SIGUSR2');
    await expect.poll(() => listen.received('notifications/tools/list_changed')).toHaveLength(signals);
  }
  return { client, start, signal };
}

test.for([
  [1000, [1, 2, 3]],
  [2, [expect.stringContaining('2 events were dropped'), 3]],
])(
  'promise 5: the retry hears what was sent while its call was parked, up to %i events',
  async ([maxQueuedEvents, lines]) => {
    const { start, signal } = await scoped({ maxQueuedEvents });
    const args = { linesOnSignal: 3 };
    const { result } = await start(args).answer();
    await signal();
    const reply = await start(args, accepting(result), 'second').done;

    expect(reply.received('notifications/message').map(({ params }) => params.data)).toEqual(lines);
    expect(reply.received('notifications/progress')).toMatchObject([
      { params: { progressToken: 'second', progress: 1 } },
    ]);
  },
);

test('promise 5: the results that wait for a retry are capped by bytes, and the oldest go first', async () => {
  const { client, start, signal } = await scoped({ maxMessageBytes: 25_000 });
  const args = { linesOnSignal: 0, givesUpWith: 10_000 };
  const retries = [];
  for (let count = 0; count < 3; count++) {
    retries.push(accepting((await start(args).answer()).result));
    await signal();
    // The server answers this after the parked call.
    await client.call('echo');
  }

  await expect(client.call('ask', args, retries[0])).rejects.toThrow('may have run');
  for (const retry of retries.slice(1))
    expect(jsonOf(await client.call('ask', args, retry))).toHaveLength(10_000);
});

test('a call that its client never takes up again swallows no question or log line of later calls', async () => {
  const { client } = await scoped();
  await client.call('ask');

  const _meta = { [`${META}logLevel`]: 'error' };
  const logged = await client.start('tools/call', { name: 'log', _meta }).done;
  expect(logged.received('notifications/message')).toHaveLength(1);
  expect(jsonOf(await client.call('ask', {}, accepting(await client.call('ask'))))).toEqual([[ACCEPT]]);
});

test("promise 1: a question outlives the call that carried it for another of its client's", async () => {
  const { client, start, signal } = await scoped();
  const args = { rounds: [], linesOnSignal: 0 };
  const carrier = await start(args).begun;
  const asker = client.call('ask');
  const { result } = await carrier.answer();
  await signal();
  // The server answers this after the carrier.
  await client.call('echo');

  expect(jsonOf(await client.call('ask', args, accepting(result)))).toEqual([]);
  expect(jsonOf(await asker)).toEqual([[ACCEPT]]);
});

test('promise 1: it also outlives the expiry of that call', async () => {
  const { client, start } = await scoped({ sessionTimeout: 1000 });
  const carrier = await start({ rounds: [], linesOnSignal: 0 }).begun;
  const asker = client.call('ask');
  expect((await carrier.answer()).result.resultType).toBe('input_required');

  expect(jsonOf(await client.call('ask', {}, accepting(await asker)))).toEqual([[ACCEPT]]);
});

test('promise 1: a parked call is taken up again after a reload, and waits for no new process', async () => {
  const { gateway, modern, server } = await gatewayWith('legacy');
  const client = modern({ scope: 'mine' });
  const asked = await client.call('ask');
  const probes = server.received('server/discover').length;
  gateway.reload({ mcpServers: { main: { ...server.config, env: { CHANGED: '1' } } } });

  expect(jsonOf(await client.call('ask', {}, accepting(asked)))).toEqual([[ACCEPT]]);
  expect(server.received('tools/call')).toHaveLength(1);
  expect(server.received('server/discover')).toHaveLength(probes);
  // A spent state must not be told that its call was not run.
  await expect(client.call('ask', {}, accepting(asked))).rejects.toMatchObject({ code: -32602 });
  await expect(client.call('echo')).rejects.toMatchObject({ data: { code: 'STATE_LOST' } });
});
