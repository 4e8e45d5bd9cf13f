import { fileURLToPath } from 'node:url';
import type { BundleOptions, BundlerPlugin, Worker, WorkerOptions, WorkerPlugin } from '@temporalio/worker';
import { MoorageError } from '../errors.js';
import { Activities } from './activities.js';
import { checkOptions, type MooragePluginOptions } from './options.js';
import { IS_PINNED, runPinnedWorker } from './pinned-worker.js';

const INTERCEPTORS = fileURLToPath(new URL('./workflow/interceptors.js', import.meta.url));
/** Temporal's default holds heartbeats back, and so cancellations, for up to a minute. */
const MAX_THROTTLE_MS = 1000;

/** Gives a Temporal worker the activities `SERVER-listTools` and `SERVER-callTool` for each server. */
export class MooragePlugin implements WorkerPlugin, BundlerPlugin {
  readonly name = 'MooragePlugin';
  readonly #options: MooragePluginOptions;
  /** One plugin may serve several workers, so each worker's options carry its activities, under this key. */
  readonly #key = Symbol('moorage.activities');

  constructor(options: MooragePluginOptions) {
    checkOptions(options);
    this.#options = options;
  }

  /** Temporal calls this too when a worker or a replay bundles its own workflows. */
  configureBundler(options: BundleOptions): BundleOptions {
    const modules = options.workflowInterceptorModules ?? [];
    return { ...options, workflowInterceptorModules: [INTERCEPTORS, ...modules] };
  }

  configureWorker(options: WorkerOptions): WorkerOptions {
    if (IS_PINNED in options) return options;
    const activities = new Activities(this.#options, options.taskQueue);
    const taken = Object.keys(activities.byName).find((name) => name in (options.activities ?? {}));
    if (taken) {
      void activities.close();
      throw new MoorageError(
        'CONFIG_INVALID',
        `The worker already has an activity "${taken}". If it comes from StrandsPlugin, remove that server from mcpClients.`,
      );
    }
    return {
      ...options,
      [this.#key]: activities,
      activities: { ...options.activities, ...activities.byName },
      maxHeartbeatThrottleInterval: options.maxHeartbeatThrottleInterval ?? MAX_THROTTLE_MS,
    };
  }

  async runWorker(worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> {
    const activities: Activities | undefined = Reflect.get(worker.options, this.#key);
    // Before any wait: callers expect a running worker as soon as `run` returns.
    const run = next(worker);
    if (!activities) return run;
    const { pinnedQueue, byName } = activities;
    activities.hasExternalStorage = worker.options.loadedDataConverter.externalStorage !== undefined;
    try {
      await (pinnedQueue ? runPinnedWorker(worker, run, pinnedQueue, Object.keys(byName)) : run);
    } finally {
      await activities.close();
    }
  }
}
