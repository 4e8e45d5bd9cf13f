import { describe, expect, test } from 'vitest';
import { META, ModernClient } from '../eras/modern-client.js';
import { jsonOf } from '../support/fixture.js';
import { ERAS, member, merged } from './site.js';

const UPDATED = 'notifications/resources/updated';
const TOOLS_CHANGED = 'notifications/tools/list_changed';

const pair = async (options = {}) => ({
  old: await member('old', 'legacy', options),
  new: await member('new', 'modern', options),
});

describe.each(ERAS)('/mcp, for a %s client', (era) => {
  test('lists every page of every server as one page, in the order of the config', async () => {
    const { result, tools } = await merged(era, await pair({ pageSize: 2, moreTools: ['last'] }));
    const names = await tools();
    const half = names.indexOf('new__echo');

    expect([names[0], names[half - 1], names[half], names.at(-1)]).toEqual([
      'old__echo',
      'old__last',
      'new__echo',
      'new__last',
    ]);
    expect((await result('prompts/list')).prompts).toEqual([{ name: 'old__greet' }, { name: 'new__greet' }]);
    expect((await result('resources/list')).resources).toMatchObject([
      { uri: 'old://readme' },
      { uri: 'new://readme' },
    ]);
    expect((await result('resources/templates/list')).resourceTemplates).toHaveLength(2);
    expect(await result('tools/list')).not.toHaveProperty('nextCursor');
    await expect(result('tools/list', { cursor: '2' })).rejects.toMatchObject({ code: -32602 });
  });

  test('sends each request to its server, with no list first', async () => {
    const { client, result, read } = await merged(era, await pair());
    const complete = async (ref) =>
      (await result('completion/complete', { ref, argument: { name: 'id', value: '' } })).completion.values;

    for (const name of ['old', 'new']) {
      expect(jsonOf(await client.call(`${name}__echo`))).toMatchObject({ server: name, tool: 'echo' });
      expect((await result('prompts/get', { name: `${name}__greet` })).messages[0].content.text).toContain(
        name,
      );
      for (const uri of [`${name}://readme`, `${name}://notes/7`, `unlisted://${name}`])
        expect(await read(uri)).toBe(name);
      expect(await complete({ type: 'ref/prompt', name: `${name}__greet` })).toEqual([name, 'greet']);
      expect(await complete({ type: 'ref/resource', uri: `${name}://notes/{id}` })).toEqual([
        name,
        `${name}://notes/{id}`,
      ]);
    }
    await expect(client.call('echo')).rejects.toThrow('Names here have the form SERVER__name');
    await expect(read('no://such')).rejects.toMatchObject({ code: era === 'legacy' ? -32002 : -32602 });
  });

  test('gives a URI that two servers list to the first, and an alias to the second', async () => {
    const { client, result, read, listen } = await merged(era, await pair({ uris: ['file:///a'] }));
    const alias = 'moorage://new/file:///a';
    const uris = (await result('resources/list')).resources.map(({ uri }) => uri);

    expect(uris).toEqual(['old://readme', 'file:///a', 'new://readme', alias]);
    expect([await read('file:///a'), await read(alias)]).toEqual(['old', 'new']);
    expect((await result('resources/read', { uri: alias })).contents[0].uri).toBe(alias);

    const stream = await listen(alias);
    for (const name of ['old', 'new'])
      await client.call(`${name}__announce`, { method: UPDATED, uri: 'file:///a' });
    await expect.poll(() => stream.received(UPDATED)).toMatchObject([{ params: { uri: alias } }]);
  });

  test('shortens long names and odd server names, the same way every time', async () => {
    const long = ['a', 'b'].map((end) => 'x'.repeat(70) + end);
    const servers = {
      'my server': await member('one', 'legacy', { moreTools: long }),
      my__server: await member('two', 'modern'),
    };
    const names = await (await merged(era, servers)).tools();

    expect(new Set(names).size).toBe(names.length);
    for (const name of names) expect(name).toMatch(/^my-server-[\da-f]{8}__[\w-]{1,44}$/);
    const { client } = await merged(era, servers);
    const shortened = names.filter((name) => name.includes('xxx'));
    for (const n of [0, 1]) expect(jsonOf(await client.call(shortened[n])).tool).toBe(long[n]);
  });

  test('passes on list changes, and reports a server that a reload adds', async () => {
    const servers = await pair();
    const { client, listen, gateway, tools } = await merged(era, servers);
    const stream = await listen();
    for (const name of ['old', 'new']) await client.call(`${name}__announce`, { method: TOOLS_CHANGED });
    await expect.poll(() => stream.received(TOOLS_CHANGED)).toHaveLength(2);

    const added = await member('added', 'dual');
    await gateway.reload({ mcpServers: { new: servers.new.config, added: added.config } });
    await expect.poll(() => stream.received(TOOLS_CHANGED).length).toBeGreaterThan(2);
    expect((await tools()).filter((name) => name.endsWith('__echo'))).toEqual(['new__echo', 'added__echo']);
    await expect(client.call('old__echo')).rejects.toThrow('Unknown tool');
  });
});

test("discovery joins the servers' instructions, and a list has the shortest of their lifetimes", async () => {
  const servers = { a: await member('a', 'modern', { ttlMs: 500 }), b: await member('b', 'modern') };
  const { result } = await merged('modern', servers);

  expect((await result('server/discover')).instructions).toMatch(/a__\n\nUse a well\..*b__\n\nUse b well\./s);
  expect(await result('tools/list')).toMatchObject({
    resultType: 'complete',
    ttlMs: 500,
    cacheScope: 'private',
  });
});

test('Mcp-Param-* is checked against the merged tool', async () => {
  const { client } = await merged('modern', await pair());
  const params = { name: 'new__regional', arguments: { region: 'eu' } };

  expect((await client.request('tools/call', params, { 'Mcp-Param-Region': 'us' })).error.code).toBe(-32020);
  expect(
    jsonOf((await client.request('tools/call', params, { 'Mcp-Param-Region': 'eu' })).result).server,
  ).toBe('new');
});

test.each([
  ['legacy', 'old'],
  ['modern', 'new'],
])('a %s task is found on the server that made it', async (era, name) => {
  const site = await merged(era, await pair());
  const capabilities = { extensions: { [`${META}tasks`]: {} } };
  const client = era === 'modern' ? new ModernClient(site.url, { capabilities }) : site.client;
  await client.request('tools/call', { name: `${name}__task`, ...(era === 'legacy' && { task: {} }) });

  expect((await client.request('tasks/get', { taskId: `${name}-task` })).result.status).toBe('completed');
  expect((await client.request('tasks/get', { taskId: 'other' })).error.message).toBe('Task not found');
});
