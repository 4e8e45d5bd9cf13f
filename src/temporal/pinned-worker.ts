import { Worker, type WorkerOptions } from '@temporalio/worker';
import { PING_ACTIVITY } from './contract.js';

/**
 * In effect no limit: the pool's caps limit the work. If calls that wait for a connection could fill the
 * slots, the workflows that hold the connections could never finish, and a busy worker would look dead.
 */
const SLOTS = 1_000_000;

/** Marks the options of a pinned worker, which Temporal shows to the plugins of its connection. */
export const IS_PINNED = Symbol('moorage.pinned');

function optionsFor({ options }: Worker, taskQueue: string, names: readonly string[]): WorkerOptions {
  const activities = Object.fromEntries(names.map((name) => [name, options.activities.get(name)]));
  const pinned = {
    [IS_PINNED]: true,
    taskQueue,
    activities: { ...activities, [PING_ACTIVITY]: async () => {} },
    maxConcurrentActivityTaskExecutions: SLOTS,
    connection: options.connection,
    namespace: options.namespace,
    identity: options.identity,
    dataConverter: options.dataConverter,
    disablePayloadErrorLimit: options.disablePayloadErrorLimit,
    interceptors: { activity: options.interceptors.activity },
    maxHeartbeatThrottleInterval: options.maxHeartbeatThrottleInterval,
    shutdownGraceTime: options.shutdownGraceTime,
    shutdownForceTime: options.shutdownForceTime,
  };
  return pinned;
}

function stop(worker: Worker): void {
  if (worker.getState() === 'RUNNING') worker.shutdown();
}

/**
 * Serves the named activities of `main` on a task queue of its own until `mainRun` settles. If either worker
 * fails, both stop.
 */
export async function runPinnedWorker(
  main: Worker,
  mainRun: Promise<void>,
  taskQueue: string,
  names: readonly string[],
): Promise<void> {
  const mainEnd = Promise.allSettled([mainRun]);
  try {
    const pinned = await Worker.create(optionsFor(main, taskQueue, names));
    const pinnedRun = pinned.run();
    void mainEnd.then(() => stop(pinned));
    await pinnedRun;
  } finally {
    stop(main);
    await mainEnd;
  }
  await mainRun;
}
