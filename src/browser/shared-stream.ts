import { createParser } from 'eventsource-parser';
import { HttpError, MoorageError } from '../errors.js';
import type { Api } from './api.js';
import { MAX_SESSIONS_PER_STREAM, type StreamEvent } from './wire.js';

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;
/** Refusals that another try would only repeat. */
const FINAL_STATUSES = [400, 401, 403, 404];
const SESSION_AT_END = /"sessionId":"([^"]+)"\}$/;

function parsed(data: string): StreamEvent | undefined {
  try {
    return JSON.parse(data);
  } catch {
    return undefined;
  }
}

/** One session's place on a stream. */
export interface Seat {
  readonly sessionId: string;
  readonly api: Api;
  /** The id of the last event that was handed over. */
  cursor: string | undefined;
  event(event: StreamEvent): void;
  /** The gateway passes results on unread, so a server's broken JSON gets this far. */
  unreadable(data: string): void;
  /** The stream is gone for now. An `attached` event tells when it is back. */
  dropped(): void;
  refused(error: MoorageError): void;
}

/** A browser allows six connections to a host, so everything in this document shares a stream. */
const streams = new Map<string, SharedStream>();

/** The stream that carries every session that a page has with one gateway. */
export class SharedStream {
  private readonly seats = new Map<string, Seat>();
  private readonly listening = new AbortController();
  private request: AbortController | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private failures = 0;
  private isHidden = false;

  static join(seat: Seat): SharedStream {
    const key = seat.api.streamKey;
    const stream = streams.get(key) ?? new SharedStream(key);
    if (stream.seats.size >= MAX_SESSIONS_PER_STREAM)
      throw new MoorageError('OVERLOADED', `A page can hold at most ${MAX_SESSIONS_PER_STREAM} sessions`);
    streams.set(key, stream);
    stream.seats.set(seat.sessionId, seat);
    stream.reopen();
    return stream;
  }

  private constructor(private readonly key: string) {
    const { signal } = this.listening;
    addEventListener('pagehide', () => this.setHidden(true), { signal });
    addEventListener('pageshow', ({ persisted }) => persisted && this.setHidden(false), { signal });
    addEventListener('online', () => this.reopen(), { signal });
  }

  leave(seat: Seat): void {
    if (!this.seats.delete(seat.sessionId) || this.seats.size > 0) return;
    this.stop();
    this.listening.abort();
    streams.delete(this.key);
  }

  /** Asks again from each session's cursor, so that nothing is lost or doubled. */
  reopen(delay = 0): void {
    this.stop();
    if (!this.isHidden && this.seats.size > 0) this.timer = setTimeout(() => void this.open(), delay);
  }

  /** A page in the back/forward cache would keep its socket open, and the grace would never start. */
  private setHidden(isHidden: boolean): void {
    this.isHidden = isHidden;
    this.reopen();
    for (const seat of [...this.seats.values()]) seat.dropped();
  }

  private stop(): void {
    clearTimeout(this.timer);
    this.request?.abort();
  }

  private async open(): Promise<void> {
    this.request = new AbortController();
    const { signal } = this.request;
    const openedAt = performance.now();
    const failure = await this.read(signal).catch((error: unknown) => error);
    if (signal.aborted) return;
    if (performance.now() - openedAt > LONGEST_RETRY_MS) this.failures = 0;
    const isFinal =
      failure instanceof MoorageError &&
      (failure instanceof HttpError ? FINAL_STATUSES.includes(failure.status) : failure.code === 'FORBIDDEN');
    const delay = Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS);
    this.reopen(delay * (0.5 + Math.random() / 2));
    for (const seat of [...this.seats.values()]) {
      if (isFinal) seat.refused(failure);
      else seat.dropped();
    }
  }

  private async read(signal: AbortSignal): Promise<void> {
    const seats = [...this.seats.values()];
    const places = seats.map(({ sessionId, cursor }) => (cursor ? `${sessionId}:${cursor}` : sessionId));
    const reader = (await (seats[0] as Seat).api.events(places.join(','), signal)).getReader();
    const decoder = new TextDecoder();
    const parser = createParser({
      onEvent: ({ id, data }) => {
        const seat = this.seats.get(SESSION_AT_END.exec(data.slice(-100))?.[1] ?? '');
        if (!seat || signal.aborted) return;
        seat.cursor = id ?? seat.cursor;
        const event = parsed(data);
        if (event) seat.event(event);
        else seat.unreadable(data);
      },
    });
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read())
      parser.feed(decoder.decode(chunk.value, { stream: true }));
  }
}
