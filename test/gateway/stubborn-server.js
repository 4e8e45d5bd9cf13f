// The fixture server, but deaf to EOF and SIGTERM, and with a child that is too. Both give up after a minute.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

const child = spawn('sh', ['-c', 'trap "" TERM; echo ready; exec sleep 60']);
await once(child.stdout, 'data');

const { exit } = process;
process.exit = () => {};
process.on('SIGTERM', () => {});
setTimeout(exit, 60_000);
await import('../fixtures/server.js');
