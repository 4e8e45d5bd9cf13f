import { expect, onTestFinished, test } from 'vitest';
import { createPool } from '../../src/index.js';
import { gatewayWith } from '../eras/modern-client.js';
import { jsonOf } from '../support/fixture.js';

test.each(['http', 'sse'])(
  'a remote legacy server that never answers the probe connects (%s)',
  async (transport) => {
    const { modern, server } = await gatewayWith('legacy', { transport, onProbe: 'silence' });
    const pool = createPool({ mcpServers: { main: server.config } });
    onTestFinished(() => pool.close());
    const results = await Promise.all([modern({ scope: 'a' }).call('echo'), pool.callTool('main', 'echo')]);

    expect(results.map(jsonOf)).toMatchObject([{ era: 'legacy' }, { era: 'legacy' }]);
  },
);
