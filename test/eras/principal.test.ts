import { expect, onTestFinished, test } from 'vitest';
import { resolveConfig } from '../../src/config/index.js';
import { Errands } from '../../src/routing/errand.js';
import { ownRequest } from '../../src/routing/handshake.js';
import { NOBODY } from '../../src/routing/modern/routes.js';
import { Servers } from '../../src/routing/servers.js';
import { eraServer } from './servers.js';

test('promise 3: a list that is filtered for one principal is not for shared caches', async () => {
  const { config } = await eraServer('modern', { transport: 'http' });
  const servers = new Servers(resolveConfig({ mcpServers: { main: config } }));
  onTestFinished(() => servers.drain(0));
  const principal = { name: 'ada', allowsTool: (_server, tool) => tool === 'echo' };
  const channel = servers
    .get('main')
    .open({ principal, isSessionless: true, label: 'test', audience: NOBODY });
  const { result } = await new Errands(NOBODY).ask(
    channel.request.bind(channel),
    ownRequest('modern', 'tools/list'),
  );

  expect(result).toMatchObject({ tools: [{ name: 'echo' }], cacheScope: 'private' });
});
