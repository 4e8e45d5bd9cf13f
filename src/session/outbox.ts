import type { Bytes } from '../message/bytes.js';
import type { Wire } from '../message/rope.js';
import type { Usage } from '../routing/usage.js';
import { Backlog, type BacklogLimits } from './backlog.js';
import type { Attachment, Consumer } from './consumer.js';
import { type Bookmark, firstBookmark, parseEventId } from './event-id.js';
import type { Destination, ExchangeHost } from './exchange.js';
import type { Departure, Presence } from './presence.js';
import { Stream, type StreamHost } from './stream.js';

export interface OutboxListener {
  readonly usage: Usage | undefined;
  throttle(on: boolean): boolean;
  reportedGap(count: number): void;
}

/** All the streams of one session, over one backlog. As a destination it is the main stream. */
export class Outbox implements StreamHost, ExchangeHost, Destination {
  readonly backlog: Backlog;
  readonly main: Stream = new Stream(0, this, undefined);
  private readonly requestStreams = new Map<number, Stream>();
  private nextName: number;
  private readonly floor: number;

  constructor(
    limits: () => BacklogLimits,
    private readonly presence: Pick<Presence, 'attach' | 'detach'>,
    private readonly listener: OutboxListener,
    { floor, nextName, main }: Bookmark = firstBookmark(0),
  ) {
    this.floor = floor;
    this.nextName = nextName;
    if (main) this.main.place = main;
    this.backlog = new Backlog(limits, (on) => listener.throttle(on), listener.usage);
  }

  get bookmark(): Bookmark {
    return { floor: this.floor, nextName: this.nextName, main: this.main.place };
  }

  /** Whether `lastEventId` names a stream of requests that this outbox still has. */
  holds(lastEventId: string): boolean {
    return this.requestStreams.has(parseEventId(lastEventId)?.stream ?? 0);
  }

  /**
   * Continues the one stream that `lastEventId` names. Gives `finished` if that has nothing more to come, and
   * `unknown` if the id is not one of this session's.
   */
  resume(lastEventId: string, consumer: Consumer): Attachment | 'finished' | 'unknown' {
    const from = parseEventId(lastEventId);
    if (!from || from.stream >= this.nextName) return 'unknown';
    const stream =
      from.stream === 0
        ? this.main
        : (this.requestStreams.get(from.stream) ?? new Stream(from.stream, this, []));
    const more = stream.rewind(
      from.stream === 0 && from.seq < this.floor ? { ...from, seq: this.floor } : from,
    );
    if (more && stream !== this.main) this.requestStreams.set(from.stream, stream);
    if (!more) this.spent(stream);
    return more ? stream.attach(consumer) : 'finished';
  }

  /** Frees every event. Streams that come back are told what they missed. */
  purge(): void {
    for (const stream of [this.main, ...this.requestStreams.values()]) stream.purge();
    this.requestStreams.clear();
    this.backlog.stop();
  }

  close(): void {
    for (const stream of [...this.requestStreams.values(), this.main]) stream.close();
    this.purge();
  }

  openStream(owed: Bytes[]): Stream {
    const stream = new Stream(this.nextName++, this, owed);
    this.requestStreams.set(stream.name, stream);
    return stream;
  }

  respond(requestId: Bytes, bytes: Wire): void {
    if (bytes) this.main.respond(requestId, bytes);
  }

  stream(): Stream {
    return this.main;
  }

  attached(): void {
    this.presence.attach();
  }

  detached(how: Departure): void {
    this.presence.detach(how);
  }

  reportedGap(count: number): void {
    this.listener.reportedGap(count);
  }

  spent(stream: Stream): void {
    this.requestStreams.delete(stream.name);
  }
}
