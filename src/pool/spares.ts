import { housekeepingTimer, type Timer } from '../time.js';
import type { Connection, Resource } from './connection.js';

/** The key of the blank connections that anyone may take. */
export const SPARE = 'spare';

/** A replacement waits this long, so that its start does not slow the call that took its predecessor. */
const REPLACE_AFTER_MS = 250;
const LONGEST_DELAY_MS = 5 * 60_000;

/** The pool, as the keeper of its spares sees it. */
export interface SpareOwner {
  /** Opens as many spares as are missing and have room. */
  openSpares(): void;
}

/** Decides when missing spares are opened. Spares that die slow down only their own kind, never a caller's start. */
export class SpareSchedule {
  private timer: Timer;
  private failures = 0;
  private failedAt = -Infinity;

  constructor(private readonly owner: SpareOwner) {}

  /** Looks again after the current back-off, unless a look is already due. */
  arm(): void {
    const delay = Math.min(REPLACE_AFTER_MS * 2 ** this.failures, LONGEST_DELAY_MS);
    this.timer ??= housekeepingTimer(delay, () => {
      this.stop();
      this.owner.openSpares();
    });
  }

  /** Spares that were open together and fail together are one failure. */
  failed(spare: Connection<Resource>): void {
    if (spare.openedAt < this.failedAt) return;
    this.failures++;
    this.failedAt = performance.now();
    this.stop();
  }

  /** The server has shown that it can start, or has a new definition. */
  reset(): void {
    if (this.failures > 0) this.stop();
    this.failures = 0;
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
