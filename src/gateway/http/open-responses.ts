import type { Timer } from '../../time.js';
import type { HttpResponder } from './responder.js';

/** A plain reply cannot be resumed, so a call that takes longer than this gets a stream. */
const STREAM_AFTER_MS = 250;

/** Visits its members on one shared timer, which runs only while there are any. */
class Sweep {
  readonly members = new Set<HttpResponder>();
  private timer: Timer;

  constructor(
    private readonly period: () => number,
    private readonly visit: (responder: HttpResponder) => void,
  ) {}

  add(responder: HttpResponder): void {
    this.members.add(responder);
    this.timer ??= setTimeout(this.run, this.period()).unref();
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private readonly run = (): void => {
    for (const responder of this.members) this.visit(responder);
    this.timer = this.members.size > 0 ? setTimeout(this.run, this.period()).unref() : undefined;
  };
}

/** The responses that are not yet delivered. No response has a timer of its own. */
export class OpenResponses {
  private readonly waiting: Sweep;
  private readonly streaming: Sweep;
  private count = 0;
  private onNone: (() => void) | undefined;

  constructor(keepAliveInterval: () => number) {
    // Each is acted on at its second visit, so the period is half the limit.
    this.waiting = new Sweep(
      () => Math.min(STREAM_AFTER_MS, keepAliveInterval()) / 2,
      (responder) => responder.stillWaiting(),
    );
    this.streaming = new Sweep(
      () => keepAliveInterval() / 2,
      (responder) => responder.keepAlive(),
    );
  }

  opened(): void {
    this.count++;
  }

  awaitsAnswer(responder: HttpResponder): void {
    this.waiting.add(responder);
  }

  streams(responder: HttpResponder): void {
    this.waiting.members.delete(responder);
    this.streaming.add(responder);
  }

  closed(responder: HttpResponder): void {
    if (!this.waiting.members.delete(responder)) this.streaming.members.delete(responder);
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
