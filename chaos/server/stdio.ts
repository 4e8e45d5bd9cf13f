import { spawn } from 'node:child_process';
import { lineBatcher, readLines } from '../../bench/lines.js';
import { UPSTREAMS, type Upstream } from '../servers.js';
import { JournalWriter } from './journal.js';
import { Peer, type Reply } from './peer.js';

/** Longer than any wait of the checker's. It ends a stubborn tree that a broken run has left behind. */
const STUBBORN_SECONDS = 600;

const [upstream, journal] = process.argv.slice(2) as [Upstream, string];
const peer = new Peer(`process ${process.pid}`, UPSTREAMS[upstream], new JournalWriter(journal));
const send = lineBatcher(process.stdout);

const reply: Reply = {
  send,
  respond: send,
  faults: {
    crash: ({ n }) => (n % 2 ? process.exit(3) : process.kill(process.pid, 'SIGKILL')),
    freeze: ({ ms }) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms),
    noise: () => {
      send('A banner\n\n{"not":"a message"}\r');
      process.stderr.write('Noise on stderr\n'.repeat(20_000));
    },
  },
};

readLines(process.stdin, (line) => peer.receive(line.toString(), reply));
process.stdout.on('error', () => {});
process.stderr.on('error', () => {});

if (upstream === 'stubborn') {
  process.on('SIGTERM', () => {});
  // Half of the children leave the process group, as a browser does.
  const detached = process.pid % 2 === 0;
  spawn('sh', ['-c', `trap '' TERM; exec sleep ${STUBBORN_SECONDS}`], { stdio: 'ignore', detached });
}
