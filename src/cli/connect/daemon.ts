import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { stateFolder } from '../../config/home.js';
import { MoorageError } from '../../errors.js';
import { dial, exclusively } from '../../gateway/local/sockets.js';
import { childEnvironment } from '../../upstream/process/environment.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));
const ARGS = ['serve', '--on-demand', '--port', '0', '--log-level', 'error'];
const START_LIMIT_MS = 60_000;
const POLL_MS = 20;

/** The daemon outlives this client and serves others, so it takes none of its secrets, streams or folders. */
async function start(): Promise<Socket> {
  const home = stateFolder();
  const logFile = join(home, 'daemon.log');
  const own = Object.entries(process.env).filter(([name]) => name.startsWith('MOORAGE_'));
  const env = childEnvironment({ ...Object.fromEntries(own), MOORAGE_HOME: home }, false);
  const log = openSync(logFile, 'w', 0o600);
  const stdio = ['ignore', 'ignore', log] as const;
  const daemon = spawn(process.execPath, [MAIN, ...ARGS], {
    cwd: home,
    env,
    stdio: [...stdio],
    detached: true,
    windowsHide: true,
  });
  closeSync(log);
  let problem: string | undefined;
  daemon.on('error', (error) => (problem = error.message));
  daemon.on('exit', () => (problem = readFileSync(logFile, 'utf8').trim() || 'it exited'));
  daemon.unref();
  for (const deadline = Date.now() + START_LIMIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    // A daemon that lost to another exits, and the other is then there to dial.
    const hadFailed = problem !== undefined;
    const socket = await dial('connect');
    if (socket) return socket;
    if (hadFailed) break;
  }
  daemon.kill();
  throw new MoorageError('START_FAILED', `The daemon did not start: ${problem ?? `see ${logFile}`}`);
}

/** Of many who find no daemon at once, one starts it. */
export function startDaemon(): Promise<Socket> {
  return exclusively('start', async () => (await dial('connect')) ?? start());
}
