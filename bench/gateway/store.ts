import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { scratchFolder } from '../system/paths.js';

// Runs valkey-server on loopback until stdin closes, and prints its URL.
const probe = createServer().listen(0, '127.0.0.1');
await once(probe, 'listening');
const { port } = probe.address() as AddressInfo;
await once(probe.close(), 'close');

const args = ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '', '--dir', scratchFolder()];
const store = spawn('valkey-server', args, { stdio: ['ignore', 'pipe', 'inherit'] });
store.on('exit', (code) => process.exit(code));
process.stdin.on('end', () => store.kill()).resume();
for await (const line of createInterface({ input: store.stdout })) {
  if (line.includes('Ready to accept connections')) console.log(`redis://127.0.0.1:${port}`);
}
