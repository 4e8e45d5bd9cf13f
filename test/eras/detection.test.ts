import { expect, onTestFinished, test } from 'vitest';
import { createPool } from '../../src/index.js';
import { fixture, jsonOf } from '../support/fixture.js';
import { gatewayFor } from '../support/gateway.js';
import { gatewayWith, ModernClient } from './modern-client.js';
import { eraServer } from './servers.js';

test.each(['exit', 'silence', -32601, -32602])(
  'a legacy server that meets the probe with %s connects, and no probe process stays',
  async (onProbe) => {
    const { modern, server, living, eventsOf } = await gatewayWith('legacy', {
      onProbe,
      settings: { mode: 'shared' },
    });
    const { era, pid } = jsonOf(await modern().call('echo'));
    await modern().call('echo');

    expect(era).toBe('legacy');
    await expect.poll(living).toEqual([pid]);
    await expect.poll(() => eventsOf('connection.closed')).toMatchObject([{ reason: 'probed' }]);
    expect(server.received('server/discover')).toHaveLength(1);
    expect(server.received('tools/call')).toHaveLength(2);
  },
);

test.each([400, 404, 500])(
  'a remote legacy server that meets the probe with HTTP %i connects',
  async (probeStatus) => {
    const { modern, server } = await gatewayWith('legacy', { transport: 'http', probeStatus });
    const pool = createPool({ mcpServers: { main: server.config } });
    onTestFinished(() => pool.close());

    expect(jsonOf(await modern({ scope: 'a' }).call('echo')).era).toBe('legacy');
    expect(jsonOf(await pool.callTool('main', 'echo')).era).toBe('legacy');
  },
);

test('a dual-era server that starts slowly is not taken for a legacy one', async () => {
  const { modern, server, living } = await gatewayWith('dual', { startDelay: 2100 });
  const { era, pid } = jsonOf(await modern().call('echo'));

  expect(era).toBe('modern');
  expect(server.received('initialize').map((message) => message.pid)).not.toContain(pid);
  await expect.poll(living).toEqual([pid]);
});

test('each client of a dual-era server is served in its own era, on a connection of that era', async () => {
  const { modern, connect } = await gatewayWith('dual');
  const fromModern = jsonOf(await modern().call('echo'));
  const fromLegacy = jsonOf(await (await connect()).call('echo'));

  expect([fromModern.era, fromLegacy.era]).toEqual(['modern', 'legacy']);
  expect(fromModern.pid).not.toBe(fromLegacy.pid);
});

test('"era": "legacy" sends no probe', async () => {
  const { modern, server } = await gatewayWith('dual', { settings: { era: 'legacy', mode: 'shared' } });
  expect(jsonOf(await modern().call('echo')).era).toBe('legacy');
  expect(server.received('server/discover')).toEqual([]);
});

test('"era": "modern" sends no initialize, and names itself if the server lacks that era', async () => {
  const settings = { era: 'modern' };
  const [dual, legacy] = [await eraServer('dual', { settings }), await eraServer('legacy', { settings })];
  const { connect } = await gatewayFor({ dual: dual.config, legacy: legacy.config });

  expect(jsonOf(await (await connect('dual')).call('echo')).era).toBe('modern');
  await expect(connect('legacy')).rejects.toThrow('has "era": "modern", but does not speak 2026-07-28');
  expect([...dual.received('initialize'), ...legacy.received('initialize')]).toEqual([]);
});

test('a server that exits at every start fails with its reason, and is not called legacy', async () => {
  const { gateway } = await gatewayFor({ main: fixture({}, '--exit-at-start', 'no API key').config });
  const { error } = await new ModernClient(gateway.urlOf('main')).request('server/discover');
  expect(error).toMatchObject({
    message: expect.stringContaining('no API key'),
    data: { code: 'START_FAILED' },
  });
});

test('arguments that nest too deeply to be bridged fail as not sent, and the next call runs', async () => {
  const { server } = await gatewayWith('modern');
  const pool = createPool({ mcpServers: { main: server.config } });
  onTestFinished(() => pool.close());
  const nested = JSON.parse(`${'['.repeat(1001)}${']'.repeat(1001)}`);

  await expect(pool.callTool('main', 'echo', { nested })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    outcome: 'not-sent',
    message: expect.stringContaining('nests deeper'),
  });
  expect(jsonOf(await pool.callTool('main', 'echo')).era).toBe('modern');
});
