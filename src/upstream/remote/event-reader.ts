import { createParser, type EventSourceMessage, type EventSourceParser } from 'eventsource-parser';
import { type Bytes, bytesOf } from '../../message/bytes.js';
import { responseIdFromEnds } from '../../message/read.js';

export interface SseListener {
  event(type: string, data: Bytes): void;
  /** A message past the limit was skipped. `id` is the request that it answered, if its two ends show that. */
  oversized(id: number | undefined): void;
}

/** Where a stream has got to, and how long its server wants a client to wait before it reconnects. */
export interface Position {
  lastEventId: string | undefined;
  retry: number | undefined;
}

/** Room for an event's id and field names. */
const FRAMING_BYTES = 4096;
const KEPT_END_BYTES = 256;
const EVENT_END = /\n\r?\n|\r\r/;

/** Reads one response as server-sent events, holding little more than `maxBytes` of an unfinished one. */
export class EventReader {
  private readonly parser: EventSourceParser;
  private unfinishedBytes = 0;
  /** The two ends of the oversized event that is being skipped. */
  private skipped: { head: string; tail: string } | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly position: Position,
    private readonly listener: SseListener,
  ) {
    this.parser = createParser({
      onEvent: (event) => this.dispatch(event),
      onRetry: (retry) => {
        position.retry = retry;
      },
      onComment: () => {
        this.unfinishedBytes = 0;
      },
      // Only an event with comments inside it gets this far. The parser then throws, which ends the response.
      maxBufferSize: 2 * maxBytes + 1024 * 1024,
    });
  }

  push(chunk: Buffer): void {
    const bytes = this.skip(bytesOf(chunk));
    if (this.skipped) return;
    this.unfinishedBytes += bytes.length;
    this.parser.feed(bytes);
    if (this.unfinishedBytes <= this.maxBytes + FRAMING_BYTES) return;
    this.skipped = { head: '', tail: bytes.slice(-KEPT_END_BYTES) };
    // Ending the event early makes the parser give up what it holds.
    this.parser.feed('\n\n');
    this.unfinishedBytes = 0;
  }

  /** What is left of `bytes` after the event that is being skipped. */
  private skip(bytes: string): string {
    const { skipped } = this;
    if (!skipped) return bytes;
    const text = skipped.tail + bytes;
    const end = EVENT_END.exec(text);
    skipped.tail = text.slice(0, end?.index).slice(-KEPT_END_BYTES);
    if (!end) return '';
    this.skipped = undefined;
    this.listener.oversized(responseIdFromEnds(skipped.head as Bytes, skipped.tail as Bytes));
    return text.slice(end.index + end[0].length);
  }

  private dispatch({ id, event, data }: EventSourceMessage): void {
    this.unfinishedBytes = 0;
    if (id !== undefined) this.position.lastEventId = id || undefined;
    if (this.skipped) {
      this.skipped.head = data.slice(0, KEPT_END_BYTES);
    } else if (data.length > this.maxBytes) {
      this.listener.oversized(responseIdFromEnds(data as Bytes, data.slice(-KEPT_END_BYTES) as Bytes));
    } else if (data !== '') {
      this.listener.event(event ?? 'message', data as Bytes);
    }
  }
}
