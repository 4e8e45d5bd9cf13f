import { appendFileSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { resolveConfig } from '../../src/config/index.js';
import { request } from '../../src/message/build.js';
import { Errands } from '../../src/routing/errand.js';
import { Handshake } from '../../src/routing/handshake.js';
import { NOBODY } from '../../src/routing/modern/routes.js';
import { Core } from '../../src/session/core.js';
import { scratch } from '../support/fixture.js';
import { TOKEN } from '../support/gateway.js';
import { SERVER, site, TOOLS_CHANGED } from './harness.js';

test.each([
  ['isolated', 100],
  ['isolated', 1],
  ['shared', 100],
])(
  'after the tools changed, the caller and a mere lister end with the new list (%s, pages of %i)',
  async (mode, pageSize) => {
    const { fill, become, start } = site({ tools: ['look', 'old'], pageSize }, { mode });
    await fill();
    become({ tools: ['look', 'new'], pageSize });
    const { editor } = await start();
    const [caller, lister] = [await editor(), await editor()];
    for (const each of [caller, lister]) expect(await each.tools()).toEqual(['look', 'old']);
    await caller.look();
    for (const each of [caller, lister]) {
      await expect.poll(each.changes).toBe(1);
      expect(await each.tools()).toEqual(['look', 'new']);
    }
    expect(await (await (await start()).editor()).tools()).toEqual(['look', 'new']);
  },
);

test('a lister whose entry is refreshed still needs no process', async () => {
  const { fill, become, start } = site();
  await fill();
  become({ tools: ['look', 'new'] });
  const { editor, pids } = await start();
  const [caller, lister] = [await editor(), await editor()];
  await caller.tools();
  await caller.look();
  await expect.poll(lister.changes).toBe(1);
  expect(await lister.tools()).toEqual(['look', 'new']);
  expect(pids()).toHaveLength(2);
});

test.each([100, 1])(
  "promise 3: a session's added tools never show in another's (pages of %i)",
  async (pageSize) => {
    const { start } = site({ tools: ['look', 'b'], pageSize });
    const { editor } = await start();
    const [owner, other] = [await editor(), await editor()];
    await owner.tools();
    await owner.look({ add: 'mine' });
    expect(await owner.tools()).toEqual(['look', 'b', 'mine']);
    for (const each of [other, await editor(), await (await start()).editor()]) {
      expect(await each.tools()).toEqual(['look', 'b']);
      expect(each.changes()).toBe(0);
    }
  },
);

test('on a shared server, a lister hears of a tool that a call added, and the file does not', async () => {
  const { start } = site({}, { mode: 'shared' });
  const { editor } = await start();
  const [caller, lister] = [await editor(), await editor()];
  await caller.look({ add: 'ours' });
  await expect.poll(lister.changes).toBe(1);
  expect(await lister.tools()).toEqual(['look', 'ours']);
  expect(await (await (await start()).editor()).tools()).toEqual(['look']);
});

test.each(['isolated', 'shared'])(
  "promise 3: tools made of one client's roots reach no other (%s)",
  async (mode) => {
    const { editor } = await site({ asksForRoots: true, toolPerRoot: true }, { mode }).start();
    const [ada, bob] = [await editor({ root: 'ada' }), await editor({ root: 'bob' })];
    for (const each of [ada, bob]) expect(await each.tools()).toEqual(['look']);
    await ada.look();
    for (const each of [ada, bob]) await expect.poll(each.changes).toBe(1);
    expect(await ada.tools()).toEqual(['look', 'in-ada']);
    expect(await bob.tools()).toEqual(['look', 'in-bob']);
    expect(await (await editor({ root: 'cy' })).tools()).toEqual(['look', 'in-cy']);
  },
);

test("promise 3: a tool made of one client's name reaches no other", async () => {
  const { connect } = await site({ toolPerClient: true }).start();
  const named = (name) => connect('main', { clientInfo: { name, version: '1' } });
  const namesFor = async (client) =>
    (await client.request('tools/list')).result.tools.map(({ name }) => name);
  const [ada, bob] = [await named('ada'), await named('bob')];
  expect(await namesFor(ada)).toEqual(['look', 'for-moorage']);
  await ada.call('look');
  expect(await namesFor(ada)).toEqual(['look', 'for-ada']);
  await expect.poll(() => namesFor(bob)).toEqual(['look', 'for-bob']);
});

test("promise 3: each principal's filter applies to the one entry", async () => {
  const { server, catalogFolder } = site({ tools: ['a', 'b'] });
  const core = new Core(resolveConfig({ mcpServers: { main: server.config } }), undefined, catalogFolder);
  onTestFinished(() => core.close(0));
  for (const name of ['a', 'b']) {
    const principal = { name, allowsTool: (_server, tool) => tool === name };
    const channel = core.servers
      .get('main')
      .open({ principal, session: name, label: name, audience: NOBODY });
    const ask = (message) => new Errands(NOBODY).ask(channel.request.bind(channel), message);
    await ask(Handshake.own({}, false).message);
    expect((await ask(request('tools/list'))).result.tools).toMatchObject([{ name }]);
  }
  expect(server.pids()).toHaveLength(1);
});

test('a server with no tools until it has roots is asked itself', async () => {
  const { editor } = await site({ tools: [], asksForRoots: true, toolPerRoot: true }).start();
  expect(await (await editor({ root: 'ada' })).tools()).toEqual(['in-ada']);
});

test('a server that adds a tool soon after its start is asked itself', async () => {
  const { editor } = await site({ lateTool: 'late' }).start();
  const { tools } = await editor();
  await expect.poll(tools).toEqual(['look', 'late']);
});

test('clients with other capabilities have an entry of their own', async () => {
  const { editor } = await site().start();
  expect(await (await editor({ capabilities: { sampling: {} } })).tools()).toEqual(['look', 'sample']);
  expect(await (await editor()).tools()).toEqual(['look']);
});

test('tool filters apply to what the catalog answers', async () => {
  const { fill, start } = site({ tools: ['look', 'secret'] }, { excludeTools: ['look'] });
  await fill();
  const { editor, pids } = await start({ excludeTools: ['secret'] });
  expect(await (await editor()).tools()).toEqual(['look']);
  expect(pids()).toEqual([]);
});

test('an expired entry is filled again, and a dormant lister hears of it on its return', async () => {
  const { become, start } = site({}, { catalogLifetime: 1, detachGrace: 50, sessionTimeout: 50 });
  const { connect, eventsOf } = await start();
  const sleeper = await connect();
  await expect.poll(() => eventsOf('session.dormant')).not.toEqual([]);
  become({ tools: ['new'] });
  expect((await (await connect()).request('tools/list')).result.tools).toMatchObject([{ name: 'new' }]);
  const stream = await sleeper.listen();
  await expect.poll(() => stream.received(TOOLS_CHANGED)).toHaveLength(1);
});

test('a restart has listers list again, from a fresh process', async () => {
  const { become, start } = site();
  const { editor, gateway } = await start();
  const { tools, changes } = await editor();
  become({ tools: ['new'] });
  const headers = { Authorization: `Bearer ${TOKEN}` };
  expect((await fetch(`${gateway.url}/api/servers/main/restart`, { method: 'POST', headers })).ok).toBe(true);
  await expect.poll(changes).toBe(1);
  expect(await tools()).toEqual(['new']);
});

test('a reload with other credentials does not serve the old entry', async () => {
  const { become, start, server } = site();
  const { editor, gateway } = await start();
  const { tools } = await editor();
  become({ tools: ['new'] });
  gateway.reload({
    mcpServers: { main: { ...server.config, env: { ...server.config.env, API_KEY: 'another' } } },
  });
  expect(await tools()).toEqual(['new']);
});

test('an edited script makes its entry stale', async () => {
  const script = join(scratch(), 'server.mjs');
  copyFileSync(SERVER, script);
  const { become, start } = site({}, { args: [script] });
  const { editor } = await start();
  await editor();
  become({ tools: ['new'] });
  appendFileSync(script, '\n');
  expect(await (await editor()).tools()).toEqual(['new']);
});
