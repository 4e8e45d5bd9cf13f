import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { NOTE, PROTOCOL_VERSION } from '../../src/gateway/local/protocol.js';
import { startDaemon } from '../support/cli.js';
import { fixture } from '../support/fixture.js';
import { initialize, rpc } from '../support/http-client.js';
import { project, user } from './harness.js';

test('promise 5: a subscription is in a memo before it is answered, also when connect is backed up', async () => {
  const { env } = user();
  const { cwd, file } = project({ main: fixture().config });
  await startDaemon(['--config', file], { env });
  const socket = connect(join(env.MOORAGE_HOME, 'connect.sock'));
  onTestFinished(() => void socket.destroy());
  const send = (message) => socket.write(`${JSON.stringify(message)}\n`);
  send({ version: PROTOCOL_VERSION, server: 'main', configs: [], cwd, env: {} });
  send(initialize());

  const count = 200;
  let setup = [];
  for await (const line of createInterface({ input: socket })) {
    const { memo, id } = JSON.parse(line.startsWith(NOTE) ? line.slice(NOTE.length) : line);
    setup = memo?.setup ?? setup;
    if (id === undefined) continue;
    expect(setup.length).toBeGreaterThan(id);
    if (id === count) return;
    if (id > 0) continue;
    for (let n = 1; n <= count; n++)
      send(rpc(n, 'resources/subscribe', { uri: `test://${'x'.repeat(500)}/${n}` }));
  }
  expect.unreachable('The daemon hung up');
});
