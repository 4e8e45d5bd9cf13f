import { housekeepingTimer, type Timer } from '../../time.js';
import type { Position } from './event-reader.js';
import type { Plan } from './http-request.js';

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 30_000;
/** A stream that lasted this long did work, even if it was quiet until a proxy dropped it. */
const HEALTHY_MS = 1000;
const ACCEPT = ['accept', 'text/event-stream'];

export function streamPlan(url: URL, privateHeaders: readonly string[], lastEventId?: string): Plan {
  const resumption = lastEventId === undefined ? [] : ['last-event-id', lastEventId];
  return { method: 'GET', url, headers: ACCEPT, privateHeaders: [...privateHeaders, ...resumption] };
}

/** Follows one stream across its connections, and spaces them out. */
export class Reconnection implements Position {
  lastEventId: string | undefined;
  retry: number | undefined;
  /** Connections in a row that got nowhere. */
  failures = 0;
  private openedAt: number | undefined;
  private idAtOpening: string | undefined;
  private timer: Timer;

  opened(): void {
    this.openedAt = performance.now();
    this.idAtOpening = this.lastEventId;
  }

  /** Judges the connection that has ended. A server that names a delay may close each one at once, to be polled. */
  ended(): void {
    const { openedAt, retry, lastEventId, idAtOpening } = this;
    const worked =
      openedAt !== undefined &&
      (retry !== undefined || lastEventId !== idAtOpening || performance.now() - openedAt > HEALTHY_MS);
    this.failures = worked ? 0 : this.failures + 1;
    this.openedAt = undefined;
  }

  schedule(connect: () => void): void {
    const backOff = Math.min(FIRST_DELAY_MS * 2 ** this.failures, LONGEST_DELAY_MS);
    this.timer = housekeepingTimer(Math.max(this.retry ?? 0, backOff), connect);
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}

/** Whether asking again later could get another answer. 409 is a server that still holds the previous connection. */
export function isTransient(status: number): boolean {
  return (status >= 500 && status !== 501) || [408, 409, 429].includes(status);
}
