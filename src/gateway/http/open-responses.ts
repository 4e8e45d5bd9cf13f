import { List, type ListEntry } from '../../list.js';
import type { Timer } from '../../time.js';

/** A plain reply cannot be resumed, so a call that takes longer than this gets a stream. */
const STREAM_AFTER_MS = 250;

/** Acts when it has been visited twice with nothing in between. */
export interface Visited {
  visit(): void;
  /** Ends the response if the token that it was opened with no longer covers it. */
  checkExpiry(): void;
}

/** Visits its members on one shared timer, which runs only while there are any. */
export class Sweep {
  readonly members = new List<Visited>();
  private timer: Timer;

  constructor(private readonly limit: () => number) {}

  add(member: Visited): ListEntry<Visited> {
    this.timer ??= this.arm();
    return this.members.add(member);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private arm(): Timer {
    return setTimeout(() => {
      for (const member of [...this.members]) member.visit();
      this.timer = this.members.size > 0 ? this.arm() : undefined;
    }, this.limit() / 2).unref();
  }
}

/** The responses that are not yet delivered. No response has a timer of its own. */
export class OpenResponses {
  /** Those that still hope to be a plain reply. */
  readonly waiting: Sweep;
  readonly streaming: Sweep;
  private count = 0;
  private onNone: (() => void) | undefined;

  constructor(keepAliveInterval: () => number) {
    this.waiting = new Sweep(() => Math.min(STREAM_AFTER_MS, keepAliveInterval()));
    this.streaming = new Sweep(keepAliveInterval);
  }

  opened(): void {
    this.count++;
  }

  closed(): void {
    if (--this.count === 0) this.onNone?.();
  }

  /** Resolves once every response has been handed to the network in full, or has lost its client. */
  delivered(): Promise<void> {
    return new Promise((resolve) => {
      this.onNone = resolve;
      if (this.count === 0) resolve();
    });
  }

  stop(): void {
    this.waiting.stop();
    this.streaming.stop();
  }
}
