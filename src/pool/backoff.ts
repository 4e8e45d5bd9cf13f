import type { MoorageError } from '../errors.js';

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 5000;
/** Failures further apart than this are not a loop. */
const LOOP_WINDOW_MS = 30_000;

/** Spaces out the starts of a server that keeps failing. A single failure costs nothing. */
export class Backoff {
  lastError: MoorageError | undefined;
  /** Set while the latest start has failed: callers get it at once instead of waiting for the next try. */
  startError: MoorageError | undefined;
  private failures = 0;
  private failedAt = -Infinity;

  /** Milliseconds until the next start is allowed. */
  get remaining(): number {
    if (this.failures < 2) return 0;
    const delay = Math.min(FIRST_DELAY_MS * 2 ** (this.failures - 2), LONGEST_DELAY_MS);
    return Math.max(0, this.failedAt + delay - performance.now());
  }

  failed(error: MoorageError, atStart: boolean, openedAt: number): void {
    this.lastError = error;
    this.startError = atStart ? error : undefined;
    // Connections that were open together and fail together are one failure, not a loop.
    if (openedAt < this.failedAt) return;
    const now = performance.now();
    this.failures = now - this.failedAt > LOOP_WINDOW_MS ? 1 : this.failures + 1;
    this.failedAt = now;
  }

  started(): void {
    if (this.startError) this.reset();
  }

  reset(): void {
    this.failures = 0;
    this.startError = undefined;
  }
}
