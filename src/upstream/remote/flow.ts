import { List, type ListEntry } from '../../list.js';
import { housekeepingTimer, type Timer } from '../../time.js';

const LINGER_MS = 1000;
const MAX_LINGERING = 256;

interface Pausable {
  pause(): void;
  resume(): void;
}

export interface Lingerer {
  readonly request: { abort(): void };
  readonly since: number;
}

/** Governs the responses that one link is reading. */
export class Flow {
  private paused = false;
  private readonly held = new Set<Pausable>();
  private readonly lingering = new List<Lingerer>();
  private sweeper: Timer;

  setPaused(paused: boolean): void {
    this.paused = paused;
    // undici has one parser for all sockets, and this call may come from inside it.
    if (!paused && this.held.size > 0) queueMicrotask(() => this.release());
  }

  holdIfPaused(response: Pausable): void {
    if (!this.paused) return;
    response.pause();
    this.held.add(response);
  }

  /** Gives a response that is no longer needed a moment to end by itself, which saves its socket. */
  linger(request: Lingerer['request']): ListEntry<Lingerer> {
    if (this.lingering.size >= MAX_LINGERING) {
      const [oldest] = this.lingering;
      oldest?.request.abort();
    }
    this.sweeper ??= housekeepingTimer(LINGER_MS, this.sweep);
    return this.lingering.add({ request, since: performance.now() });
  }

  forget(response: Pausable | undefined, lingerer: ListEntry<Lingerer> | undefined): void {
    if (response && this.held.size > 0) this.held.delete(response);
    this.lingering.remove(lingerer);
  }

  close(): void {
    clearTimeout(this.sweeper);
    for (const { request } of [...this.lingering]) request.abort();
  }

  private release(): void {
    for (const response of [...this.held]) {
      if (this.paused) return;
      if (this.held.delete(response)) response.resume();
    }
  }

  private readonly sweep = (): void => {
    const limit = performance.now() - LINGER_MS / 2;
    for (const { request, since } of [...this.lingering]) if (since < limit) request.abort();
    this.sweeper = this.lingering.size > 0 ? housekeepingTimer(LINGER_MS, this.sweep) : undefined;
  };
}
