import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { type ErrorCode, unwritableState } from './errors.js';

/**
 * proper-lockfile runs in a thread of its own. Loading it installs signal handlers, which must stay out of
 * the host program, and its heartbeat must not stop while the host's event loop is blocked.
 * A lock whose heartbeat has stopped for ten seconds is taken over.
 */
const HOLDER = `
const { parentPort, workerData: { library, path } } = require('node:worker_threads');
const { setTimeout: sleep } = require('node:timers/promises');
let isWanted = true;
const done = new Promise((resolve) => parentPort.once('message', resolve)).then(() => { isWanted = false; });
(async () => {
  for (let tries = 0; isWanted; tries++) {
    try {
      const release = await require(library).lock(path, { realpath: false, stale: 10000, update: 1000 });
      parentPort.postMessage('held');
      return done.then(release);
    } catch (error) {
      if (error.code !== 'ELOCKED') throw error;
      if (tries === 0) parentPort.postMessage('waiting');
      await sleep(50);
    }
  }
})();
`;

export interface LockOptions {
  /** Gives up the wait for the lock. */
  readonly signal?: AbortSignal | undefined;
  /** Called if somebody else holds it. */
  readonly onWait?: (() => void) | undefined;
  /** Whether the program may end before the work does. */
  readonly isDispensable?: boolean;
  /** For a folder that cannot be written. Default `CONFIG_INVALID`. */
  readonly failureCode?: ErrorCode;
}

/** Runs `work` while no other process or thread holds the lock on `path`. */
export async function withLock<T>(
  path: string,
  work: () => Promise<T>,
  options: LockOptions = {},
): Promise<T> {
  const { signal, onWait, isDispensable, failureCode } = options;
  signal?.throwIfAborted();
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  } catch (error) {
    throw unwritableState(error, failureCode);
  }

  const library = createRequire(import.meta.url).resolve('proper-lockfile');
  const holder = new Worker(HOLDER, { eval: true, execArgv: [], workerData: { library, path } });
  const exited = new Promise((resolve) => holder.once('exit', resolve));
  const release = (): void => holder.postMessage('release');
  signal?.addEventListener('abort', release);
  try {
    await new Promise<void>((resolve, reject) => {
      holder.on('message', (news) => (news === 'held' ? resolve() : onWait?.()));
      holder.on('error', (error) => reject(unwritableState(error, failureCode)));
      holder.on('exit', () => reject(signal?.reason));
      if (isDispensable) holder.unref();
    }).finally(() => signal?.removeEventListener('abort', release));
    signal?.throwIfAborted();
    return await work();
  } finally {
    holder.ref();
    release();
    await exited;
  }
}
