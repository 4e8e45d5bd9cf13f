import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { scratchFolder } from '../system/paths.js';

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** A Temporal server in memory that ends with this process. Needs the `temporal` command on PATH. */
export async function startDevServer(): Promise<{ address: string; client: Client }> {
  const port = await freePort();
  const flags = ['--headless', '--ip', '127.0.0.1', '--port', String(port)];
  flags.push('--dynamic-config-value', 'frontend.enableServerVersionCheck=false');
  const env = { ...process.env, HOME: scratchFolder(), TEMPORAL_VERSION_CHECK_DISABLED: 'true' };
  const server = spawn('temporal', ['server', 'start-dev', ...flags], { env, stdio: 'ignore' });
  process.once('exit', () => server.kill('SIGKILL'));
  await once(server, 'spawn');

  const address = `127.0.0.1:${port}`;
  const client = new Client({ connection: Connection.lazy({ address }) });
  while (!(await client.workflow.count().catch(() => false))) {
    if (server.exitCode !== null) throw new Error(`temporal exited with code ${server.exitCode}`);
    await sleep(100);
  }
  return { address, client };
}
