import { describe, expect, test } from 'vitest';
import { fixture, jsonOf } from '../support/fixture.js';
import { ERAS, member, merged } from './site.js';

const UNAVAILABLE = 'moorage/unavailable';

describe.each(ERAS)('/mcp, for a %s client', (era) => {
  test('serves a healthy server beside ones that hang, are missing or exit, and shows their causes', async () => {
    const servers = {
      hanging: await member('hanging', 'dual', { transport: 'stdio', hangs: true, settings: {} }),
      missing: { config: { command: 'moorage-test-no-such-command' } },
      exiting: fixture({}, '--exit-at-start', 'no API key'),
      healthy: await member('healthy', 'dual'),
    };
    const { client, result, tools } = await merged(era, servers, { mergeTimeout: 300 });

    expect(jsonOf(await client.call('healthy__echo')).server).toBe('healthy');
    await expect
      .poll(async () => (await result('tools/list'))._meta[UNAVAILABLE])
      .toEqual({
        hanging: expect.stringContaining('has not answered within mergeTimeout (300ms)'),
        missing: expect.stringContaining('moorage-test-no-such-command'),
        exiting: expect.stringContaining('no API key'),
      });
    await expect.poll(tools).toContain('healthy__echo');
    await expect(client.call('missing__echo')).rejects.toThrow('moorage-test-no-such-command');
  });

  test('announces a slow server once its list has come', async () => {
    const slow = await member('slow', 'dual', { transport: 'stdio', startDelay: 1000 });
    const { listen, tools } = await merged(era, { slow }, { mergeTimeout: 50 });
    const [before, stream] = await Promise.all([tools(), listen()]);

    expect(before).toEqual([]);
    await expect.poll(() => stream.received('notifications/tools/list_changed')).not.toEqual([]);
    await expect.poll(tools).toContain('slow__echo');
  });

  test('listens again to a server that ends its listen, and reports the gap', async () => {
    const server = await member('new', 'modern');
    const { client, listen } = await merged(era, { new: server });
    const stream = await listen();
    await client.call('new__endListens');

    await expect.poll(() => stream.received('notifications/tools/list_changed')).toHaveLength(1);
    expect(server.received('subscriptions/listen')).toHaveLength(2);
  });

  test('keeps a shared URI with its server while that is down', async () => {
    const uris = ['file:///a'];
    const servers = {
      first: await member('first', 'dual', { uris }),
      second: await member('second', 'dual', { uris }),
    };
    const { gateway, result, read } = await merged(era, servers);
    await result('resources/list');
    const first = { command: 'moorage-test-no-such-command' };
    await gateway.reload({ mcpServers: { first, second: servers.second.config } });

    expect((await result('resources/list')).resources.at(-1).uri).toBe('moorage://second/file:///a');
    await expect(read('file:///a')).rejects.toThrow('moorage-test-no-such-command');
  });
});

test('promise 3: one isolated legacy server makes all of /mcp want a session or a scope', async () => {
  const servers = {
    new: await member('new', 'modern'),
    old: await member('old', 'legacy', { settings: {} }),
  };
  const { client } = await merged('modern', servers);

  expect((await client.start('server/discover').done).status).toBe(400);
  expect((await client.start('tools/call', { name: 'new__echo' }).done).status).toBe(400);
  expect((await client.start('tools/list', {}, { 'Moorage-Scope': 'a' }).done).status).toBe(200);
});
