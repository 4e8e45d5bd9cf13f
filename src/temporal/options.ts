import { isAsyncFunction } from 'node:util/types';
import type { Duration } from '../config/index.js';
import { refuseMisplaced } from '../config/misplaced.js';
import { MoorageError } from '../errors.js';
import { durationOf } from '../library/arguments.js';
import type { Pool } from '../library/pool.js';
import type { PoolOptions } from '../library/types.js';

const DEFAULT_WORKER_TIMEOUT_MS = 30_000;
/** Temporal's timers are no finer than a second, and two of them make up `workerTimeout`. */
const MIN_WORKER_TIMEOUT_MS = 2000;

export interface MooragePluginSettings {
  /**
   * Whether a tool may be called again when nobody knows if it ran. Return nothing to leave it to the tool's
   * `readOnlyHint` and `idempotentHint`.
   */
  readonly mayRepeat?: ((server: string, toolName: string) => boolean | undefined) | undefined;
  /** How long a workflow waits for the worker that holds its scope before it counts as gone. Default: 30 s. */
  readonly workerTimeout?: Duration | undefined;
  /** The largest result, as JSON. Default: just under Temporal's 2 MiB, or no limit with external storage. */
  readonly maxResultBytes?: number | undefined;
}

/** With `mcpServers`, each worker gets a pool that closes with it. A `pool` stays its maker's to close. */
export type MooragePluginOptions = MooragePluginSettings & (PoolOptions | { readonly pool: Pool });

export function workerTimeoutOf({ workerTimeout }: MooragePluginSettings): number {
  const ms = durationOf('workerTimeout', workerTimeout) ?? DEFAULT_WORKER_TIMEOUT_MS;
  if (ms >= MIN_WORKER_TIMEOUT_MS && ms < Infinity) return ms;
  throw new MoorageError('INVALID_ARGUMENT', 'workerTimeout must be finite, and 2 seconds or more');
}

export function checkOptions(options: MooragePluginOptions): void {
  const refuse = (message: string): never => {
    throw new MoorageError('INVALID_ARGUMENT', message);
  };
  const sources = ['mcpServers', 'pool'].filter((key) => key in Object(options));
  if (sources.length !== 1) refuse('MooragePlugin needs either mcpServers or pool');
  if ('pool' in options && typeof options.pool?.acquire !== 'function')
    refuse('pool must come from createPool');
  if ('mcpConnectionIdleTimeout' in options)
    refuse(
      "mcpConnectionIdleTimeout is StrandsPlugin's option. Set idleTimeout on a server, or under moorage.defaults",
    );
  refuseMisplaced(Object.keys(options));
  const { mayRepeat, maxResultBytes } = options;
  if (mayRepeat !== undefined && (typeof mayRepeat !== 'function' || isAsyncFunction(mayRepeat)))
    refuse('mayRepeat must be a function, and not async');
  if (maxResultBytes !== undefined && !(typeof maxResultBytes === 'number' && maxResultBytes > 0)) {
    refuse('maxResultBytes must be a number above 0');
  }
  workerTimeoutOf(options);
}
