import { write, writeSync } from 'node:fs';
import { atMost } from '../../time.js';

const MAX_UNWRITTEN_BYTES = 4 * 1024 * 1024;
const RETRY_MS = 20;
/** How long a destination that takes nothing may keep the process from exiting. */
const PATIENCE_MS = 2000;

export interface SinkOwner {
  /** The line that stands in for `count` dropped ones. */
  gap(count: number): string;
  /** Writes have begun to fail, or lines to be dropped. Said once, until the sink has caught up. */
  troubled?(problem: string): void;
}

/**
 * Writes lines without ever blocking. While the destination is full or failing it keeps a bounded backlog and tries
 * again; what does not fit is counted, and a line in its place says how much. Pino's own destination would
 * instead throw on a full disk, and spin at exit on a pipe that nobody reads.
 */
export class LineSink {
  /** Lines that will never be written. */
  dropped = 0;
  private waiting = '';
  private waitingBytes = 0;
  private writing = Buffer.alloc(0);
  /** Dropped since the last of `waiting`, and the count in the line that ends `writing`. */
  private gap = 0;
  private gapInWrite = 0;
  private isBusy = false;
  private isInWrite = false;
  private isTroubled = false;
  private stuckSince: number | undefined;
  private caughtUp: (() => void) | undefined;
  private retry: NodeJS.Timeout | undefined;

  constructor(
    private readonly fd: number,
    private readonly owner: SinkOwner,
  ) {}

  /** `line` ends with its newline. */
  write(line: string): void {
    const bytes = Buffer.byteLength(line);
    if (this.gap > 0 || this.writing.length + this.waitingBytes + bytes > MAX_UNWRITTEN_BYTES) {
      this.gap++;
      this.dropped++;
      this.trouble('lines come faster than they are taken');
    } else {
      this.waiting += line;
      this.waitingBytes += bytes;
    }
    if (this.isBusy) return;
    this.isBusy = true;
    setImmediate(() => this.next());
  }

  /** Waits a while for the backlog to be written, then gives up on it. */
  async close(): Promise<void> {
    if (this.isBusy) await atMost(PATIENCE_MS, new Promise<void>((resolve) => (this.caughtUp = resolve)));
    this.abandon();
  }

  /** For the process's last moment: writes what the destination takes at once. Returns how many lines nobody was told of. */
  closeNow(): number {
    try {
      while (this.refill() && !this.isInWrite)
        this.writing = this.writing.subarray(writeSync(this.fd, this.writing));
    } catch {
      // What is left is counted below.
    }
    return this.abandon();
  }

  /** A write that is still under way counts as lost. */
  private abandon(): number {
    const gapInWrite = this.writing.length > 0 ? this.gapInWrite : 0;
    const left = `${this.writing}${this.waiting}`.split('\n').length - 1 - Math.sign(gapInWrite);
    const untold = left + gapInWrite + this.gap;
    clearTimeout(this.retry);
    this.dropped += left;
    this.writing = Buffer.alloc(0);
    this.waiting = '';
    this.gap = 0;
    return untold;
  }

  /** False if there is nothing to write. */
  private refill(): boolean {
    if (this.writing.length > 0) return true;
    this.writing = Buffer.from(this.gap > 0 ? this.waiting + this.owner.gap(this.gap) : this.waiting);
    this.waiting = '';
    this.waitingBytes = 0;
    this.gapInWrite = this.gap;
    this.gap = 0;
    return this.writing.length > 0;
  }

  private next(): void {
    if (!this.refill()) {
      this.isBusy = false;
      this.isTroubled = false;
      this.caughtUp?.();
      return;
    }
    this.isInWrite = true;
    write(this.fd, this.writing, (error, written) => {
      this.isInWrite = false;
      if (!error) {
        this.stuckSince = undefined;
        this.writing = this.writing.subarray(written);
        this.next();
      } else if (this.writing.length > 0) {
        this.tryLater(error);
      }
    });
  }

  private tryLater(error: NodeJS.ErrnoException): void {
    const isFull = error.code === 'EAGAIN';
    if (!isFull) this.trouble(error.message);
    this.stuckSince ??= performance.now();
    const isFresh = performance.now() - this.stuckSince < PATIENCE_MS;
    this.retry = setTimeout(() => this.next(), isFresh ? RETRY_MS : 10 * RETRY_MS);
    if (!isFull || !isFresh) this.retry.unref();
  }

  private trouble(problem: string): void {
    if (!this.isTroubled) this.owner.troubled?.(problem);
    this.isTroubled = true;
  }
}
