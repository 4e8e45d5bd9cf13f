import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync, statSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join, parse } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { stateFolder } from '../../config/home.js';
import { MoorageError, unwritableState } from '../../errors.js';
import { dial, exclusively } from '../../gateway/local/sockets.js';
import { childEnvironment } from '../../upstream/process/environment.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));
const ARGS = ['serve', '--on-demand', '--port', '0', '--log-level', 'error'];
const START_LIMIT_MS = 60_000;
const POLL_MS = 20;
const MAX_OLD_LOG_BYTES = 1024 * 1024;

/** Keeps what the last daemon wrote, which may be why it died. Returns the file, and where the new lines begin. */
function openLog(path: string): [fd: number, start: number] {
  try {
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    return size > MAX_OLD_LOG_BYTES ? [openSync(path, 'w'), 0] : [openSync(path, 'a', 0o600), size];
  } catch (error) {
    throw unwritableState(error);
  }
}

/** The daemon outlives this client and serves others, so it takes none of its secrets, streams or folders. */
async function start(): Promise<Socket> {
  const home = stateFolder();
  const logFile = join(home, 'daemon.log');
  // An editor's daemon has none of a cluster's servers, so it must not join one.
  const own = Object.entries(process.env).filter(([name]) => /^MOORAGE_(?!STORE_URL$)/.test(name));
  const env = childEnvironment(Object.fromEntries(own) as Record<string, string>, false);
  const [log, logStart] = openLog(logFile);
  const daemon = spawn(process.execPath, [MAIN, ...ARGS], {
    cwd: home,
    env,
    stdio: ['ignore', 'ignore', log],
    detached: true,
    windowsHide: true,
  });
  closeSync(log);
  let problem: string | undefined;
  daemon.on('error', (error) => (problem = error.message));
  daemon.on('exit', () => (problem = 'it exited'));
  daemon.unref();
  for (const deadline = Date.now() + START_LIMIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    // A daemon that lost to another exits, and the other is then there to dial.
    const hadFailed = problem !== undefined;
    const socket = await dial('connect');
    if (socket) return socket;
    if (hadFailed) break;
  }
  daemon.kill();
  const reason = readFileSync(logFile).subarray(logStart).toString().trim() || problem || 'it took too long';
  throw new MoorageError('START_FAILED', `The daemon did not start: ${reason}`);
}

/** Of many who find no daemon at once, one starts it. */
export function startDaemon(): Promise<Socket> {
  // The lock's thread cannot start in a folder that has been deleted, as the client's may be by now.
  process.env.MOORAGE_HOME = stateFolder();
  process.chdir(parse(process.execPath).root);
  return exclusively('start', async () => (await dial('connect')) ?? start());
}
