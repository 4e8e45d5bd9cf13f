import type { Progress } from '@modelcontextprotocol/client';
import type { Context, Info } from '@temporalio/activity';
import { MoorageError } from '../errors.js';
import { formatDuration, housekeepingTimer, type Timer } from '../time.js';

/** Temporal delivers a cancellation only in the answer to a heartbeat. */
const HEARTBEAT_MS = 2000;
/** Time for a failure to reach Temporal before its own timeout, which says less. */
const DEADLINE_MARGIN_MS = 1000;
const MAX_PROGRESS_TEXT = 1000;

export interface HeartbeatDetails {
  /** The server's latest report. */
  readonly progress?: Progress | undefined;
  /** The attempt that ended with the call never sent, by it or by any attempt before. */
  readonly notSentBy?: number;
}

/**
 * Whether no earlier attempt can have sent the call. Heartbeats are throttled and die with their worker, so
 * the last one that Temporal has may be old. Hence only an attempt that has ended says "not sent", and its
 * word counts for the very next attempt alone. A reset activity is at attempt 1 again, with details.
 */
export function isUnsent({ attempt, heartbeatDetails }: Pick<Info, 'attempt' | 'heartbeatDetails'>): boolean {
  if (attempt === 1) return heartbeatDetails === undefined;
  return (heartbeatDetails as HeartbeatDetails | undefined)?.notSentBy === attempt - 1;
}

/** Uses only Temporal's own timestamps, since the worker's clock may differ. */
export function timeLeft(info: Info): number {
  const spent = info.currentAttemptScheduledTimestampMs - info.scheduledTimestampMs;
  const overall = info.scheduleToCloseTimeoutMs > 0 ? info.scheduleToCloseTimeoutMs - spent : Infinity;
  return Math.max(0, Math.min(info.startToCloseTimeoutMs || Infinity, overall));
}

/** One attempt at an activity: its heartbeats, its deadline and its cancellation. */
export class Attempt {
  private readonly controller = new AbortController();
  private readonly heartbeats: Timer;
  private readonly deadline: Timer;
  private progress: Progress | undefined;

  /** A worker's shutdown cancels its activities. That is passed to `onShutdown`, and ends no call. */
  constructor(
    readonly context: Context,
    onShutdown: () => void,
  ) {
    const { info, cancelled } = context;
    const interval = Math.min(HEARTBEAT_MS, (info.heartbeatTimeoutMs || Infinity) / 4);
    this.heartbeats = setInterval(() => this.heartbeat({ progress: this.progress }), interval);
    const limit = timeLeft(info);
    this.deadline = housekeepingTimer(limit - Math.min(DEADLINE_MARGIN_MS, limit / 20), () => {
      const message = `${info.activityType} did not finish within its timeout (${formatDuration(limit)})`;
      this.controller.abort(new MoorageError('CALL_TIMEOUT', message));
    });
    cancelled.catch((reason: unknown) => {
      if (context.cancellationDetails?.workerShutdown) onShutdown();
      else this.controller.abort(reason);
    });
  }

  /** Its reason is Temporal's `CancelledFailure`, or a `CALL_TIMEOUT`. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Waits for work that others share, and that therefore goes on if this attempt ends. */
  wait<T>(work: Promise<T>): Promise<T> {
    const { signal } = this;
    return new Promise((resolve, reject) => {
      work.then(resolve, reject);
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
    });
  }

  report({ progress, total, message }: Progress): void {
    const text = typeof message === 'string' ? message.slice(0, MAX_PROGRESS_TEXT) : undefined;
    this.progress = { progress: Number(progress), total: total && Number(total), message: text };
  }

  /** Lets the next attempt send the call. Temporal sends the last heartbeat before it reports a failure. */
  endUnsent(): void {
    this.end();
    this.heartbeat({ notSentBy: this.context.info.attempt });
  }

  end(): void {
    clearInterval(this.heartbeats);
    clearTimeout(this.deadline);
  }

  private heartbeat(details: HeartbeatDetails): void {
    this.context.heartbeat(details);
  }
}
