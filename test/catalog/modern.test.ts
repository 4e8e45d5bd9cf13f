import { expect, test } from 'vitest';
import { ACKNOWLEDGED, ModernClient } from '../eras/modern-client.js';
import { eraServer } from '../eras/servers.js';
import { scratch } from '../support/fixture.js';
import { gatewayFor } from '../support/gateway.js';
import { many, site, TOOLS_CHANGED } from './harness.js';

const START_UP = [
  'server/discover',
  'tools/list',
  'prompts/list',
  'resources/list',
  'resources/templates/list',
];

/** Gateways that share one server and one catalog folder. */
async function gateways(eras: string, options = {}) {
  const server = await eraServer(eras, options);
  const catalogFolder = scratch();
  async function start() {
    const running = await gatewayFor({ main: server.config }, { catalogFolder });
    const modern = (own?, url = running.gateway.urlOf('main')) => new ModernClient(url, own);
    return { ...running, modern };
  }
  return { server, start };
}

test.each([
  ['modern', {}],
  ['legacy', { mode: 'shared' }],
])('a modern client lists a %s server, listens, and starts no process', async (eras, settings) => {
  const { start } = await gateways(eras, { settings, ttlMs: 0 });
  const listAll = (client) =>
    Promise.all(START_UP.map(async (method) => (await client.request(method)).result));
  const filled = await listAll((await start()).modern());
  const { modern, pids, gateway } = await start();
  expect(await listAll(modern())).toEqual(filled);
  expect(filled[1].tools).not.toEqual([]);
  expect((await modern({}, `${gateway.url}/mcp`).request('prompts/list')).result.prompts).toHaveLength(1);
  const listen = await modern().listen({ toolsListChanged: true });
  expect(pids()).toEqual([]);

  await modern().call('announce', { method: TOOLS_CHANGED });
  await expect.poll(() => listen.messages.map(({ method }) => method)).toEqual([ACKNOWLEDGED, TOOLS_CHANGED]);
  expect(pids()).toHaveLength(1);
});

test('a legacy client lists a modern server without a process, and then calls it', async () => {
  const { start } = await gateways('modern');
  await (await start()).connect();
  const { connect, pids } = await start();
  const client = await connect();
  expect((await client.request('tools/list')).result.tools).not.toEqual([]);
  expect(pids()).toEqual([]);
  expect((await client.call('numbers')).structuredContent).toEqual({ result: [1, 2] });
});

test('thirty modern clients share one fill', async () => {
  const { modern, pids } = await (await gateways('modern')).start();
  const lists = await many(30, () => modern().request('tools/list'));
  expect(lists.filter(({ result }) => result.tools.length > 0)).toHaveLength(30);
  expect(pids()).toHaveLength(1);
});

test('that a server lacks the modern era is remembered, so falling back starts no process', async () => {
  const { start } = await gateways('legacy');
  await (await start()).modern().request('server/discover');
  const { modern, pids } = await start();
  expect((await modern().request('server/discover')).error.message).toContain('Moorage-Scope');
  expect(pids()).toEqual([]);
});

test('the time that an answer was kept comes off its ttlMs', async () => {
  const { modern } = await (await gateways('modern', { ttlMs: 60_000 })).start();
  const { ttlMs } = (await modern().request('tools/list')).result;
  expect(ttlMs).toBeGreaterThan(0);
  expect(ttlMs).toBeLessThan(60_000);
});

test("a modern listener hears that the catalog's list was out of date", async () => {
  const { start, become } = site({}, { mode: 'shared' });
  await new ModernClient((await start()).gateway.urlOf('main'), { capabilities: {} }).request('tools/list');
  become({ tools: ['look', 'new'] });
  const client = new ModernClient((await start()).gateway.urlOf('main'), { capabilities: {} });
  const listen = await client.listen({ toolsListChanged: true });
  expect((await client.request('tools/list')).result.tools).toHaveLength(1);
  await client.call('look');
  await expect.poll(() => listen.messages.map(({ method }) => method)).toContain(TOOLS_CHANGED);
  expect((await client.request('tools/list')).result.tools).toHaveLength(2);
});
