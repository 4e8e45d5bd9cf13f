import { describe, expect, test } from 'vitest';
import { jsonOf } from '../support/fixture.js';
import { ACKNOWLEDGED, gatewayWith, META } from './modern-client.js';

const UPDATED = 'notifications/resources/updated';
const TOOLS_CHANGED = 'notifications/tools/list_changed';
const heardOn = (stream) => stream.messages.map(({ method, params }) => params?.uri ?? method);

describe.each([
  ['legacy', 'stdio'],
  ['legacy', 'http'],
  ['modern', 'stdio'],
  ['modern', 'http'],
])('a listen on a %s server over %s', (eras, transport) => {
  const site = () => gatewayWith(eras, { transport, settings: { mode: 'shared' } });

  test('promise 3: hears what it asked for and no more, under its own id', async () => {
    const { modern, server } = await site();
    const client = modern();
    const tools = await client.listen({ toolsListChanged: true });
    const file = await client.listen({ resourceSubscriptions: ['main://a'] });
    await client.call('announce', { method: 'notifications/prompts/list_changed' });
    await client.call('announce', { method: UPDATED, uri: 'main://b' });
    await client.call('announce', { method: UPDATED, uri: 'main://a' });
    await client.call('announce', { method: TOOLS_CHANGED });

    await expect.poll(() => heardOn(tools)).toEqual([ACKNOWLEDGED, TOOLS_CHANGED]);
    await expect.poll(() => heardOn(file)).toEqual([ACKNOWLEDGED, 'main://a']);
    const ids = (stream) => stream.messages.map(({ params }) => params._meta[`${META}subscriptionId`]);
    expect([ids(tools), ids(file)].flat()).toEqual([1, 1, 2, 2]);

    file.drop();
    await expect
      .poll(() => server.received(eras === 'legacy' ? 'resources/unsubscribe' : 'aborted'))
      .toHaveLength(1);
  });

  test('ends gracefully at shutdown', async () => {
    const { modern, gateway } = await site();
    const listen = await modern().listen({ toolsListChanged: true });
    await gateway.close();
    expect((await listen.answer()).result).toEqual({
      resultType: 'complete',
      _meta: { [`${META}subscriptionId`]: 1 },
    });
  });
});

test("a listen hears a list change on another of a shared legacy server's connections", async () => {
  const { modern, living } = await gatewayWith('legacy', { settings: { mode: 'shared' } });
  const listen = await modern().listen({ toolsListChanged: true });
  await modern({ capabilities: {} }).call('announce', { method: TOOLS_CHANGED });

  await expect.poll(() => heardOn(listen)).toEqual([ACKNOWLEDGED, TOOLS_CHANGED]);
  await expect.poll(living).toHaveLength(2);
});

test("promise 3: a listen hears no list change from another scope's connection", async () => {
  const { modern } = await gatewayWith('legacy');
  const listen = await modern({ scope: 'a' }).listen({ toolsListChanged: true, promptsListChanged: true });
  await modern({ scope: 'b' }).call('announce', { method: 'notifications/prompts/list_changed' });
  await modern({ scope: 'a' }).call('announce', { method: TOOLS_CHANGED });
  await expect.poll(() => heardOn(listen)).toEqual([ACKNOWLEDGED, TOOLS_CHANGED]);
});

test.each(['legacy', 'modern'])(
  'promise 5: a listen outlives a %s process, and is told to look again',
  async (eras) => {
    const { modern } = await gatewayWith(eras, { settings: { mode: 'shared' } });
    const client = modern();
    const listen = await client.listen({ resourceSubscriptions: ['main://a'] });
    process.kill(jsonOf(await client.call('echo')).pid);
    await expect.poll(() => heardOn(listen)).toEqual([ACKNOWLEDGED, 'main://a']);

    await client.call('announce', { method: UPDATED, uri: 'main://a' });
    await expect.poll(() => heardOn(listen)).toEqual([ACKNOWLEDGED, 'main://a', 'main://a']);
  },
);

test.each(['stdio', 'http'])('a legacy client subscribes to a modern server over %s', async (transport) => {
  const client = await (await gatewayWith('modern', { transport })).connect();
  const stream = await client.listen();
  await client.request('resources/subscribe', { uri: 'main://a' });
  await client.call('announce', { method: UPDATED, uri: 'main://a' });
  await expect.poll(() => heardOn(stream)).toEqual(['main://a']);
  await client.request('resources/unsubscribe', { uri: 'main://a' });
  await client.call('announce', { method: UPDATED, uri: 'main://a' });
  await client.call('announce', { method: TOOLS_CHANGED });

  await expect.poll(() => heardOn(stream)).toEqual(['main://a', TOOLS_CHANGED]);
  expect(JSON.stringify(stream.messages)).not.toContain('subscriptionId');
});
