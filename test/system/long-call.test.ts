import { expect, onTestFinished, test } from 'vitest';
import { createPool } from '../../src/index.js';
import { daemonFor } from '../support/cli.js';
import { fixture, textOf } from '../support/fixture.js';
import { TOKEN } from '../support/gateway.js';
import { toolCall } from '../support/http-client.js';
import { SDKS } from '../support/sdk-clients.js';

test('promise 1: a silent call of 70 s succeeds on the default settings, by every way in', async () => {
  const args = { ms: 70_000 };
  const daemon = await daemonFor(fixture().config);
  const pool = createPool({ mcpServers: { main: fixture().config } });
  onTestFinished(() => pool.close());
  const plainJson = (await daemon.connect()).post(toolCall(1, 'count', args), { Accept: 'application/json' });
  // The SDKs have a limit of their own, of 60 s.
  const bySdk = async (sdk, transport) =>
    (await sdk.connect(transport)).call('count', args, { timeout: 120_000 });

  const results = await Promise.all([
    pool.callTool('main', 'count', args),
    (await daemon.connect()).call('count', args),
    plainJson.answer().then(({ result }) => result),
    ...SDKS.map((sdk) => bySdk(sdk, sdk.http(`${daemon.url}/mcp/main`, TOKEN))),
    ...SDKS.map((sdk) => bySdk(sdk, pool.transport('main'))),
  ]);
  expect(results.map(textOf)).toEqual(Array(7).fill('1'));
});
