import { MoorageError } from '../errors.js';
import { List } from '../list.js';
import { failure, gapNotice, warning } from '../message/build.js';
import { type Bytes, NO_BYTES } from '../message/bytes.js';
import type { Wire } from '../message/rope.js';
import { housekeepingTimer, type Timer } from '../time.js';
import type { Backlog, QueuedEvent } from './backlog.js';
import type { Attachment, Consumer, Topic } from './consumer.js';
import { formatEventId, type MainPlace, type Position } from './event-id.js';
import { Forgotten } from './forgotten.js';
import type { Departure } from './presence.js';

/** A backed-up consumer that takes nothing for this long has stopped reading. A large write earns more time. */
const STALL_MS = 3000;
const STALL_BYTES_PER_MS = 1000;

const RESPONSE_DROPPED = failure(
  new MoorageError(
    'MESSAGE_DROPPED',
    'The client was away or not reading for too long, and the answer to this request is gone. It may have run.',
    { outcome: 'unknown' },
  ),
);

/** The session, as its streams see it. */
export interface StreamHost {
  readonly backlog: Backlog;
  attached(): void;
  detached(how: Departure): void;
  /** A consumer is being told that it missed events. */
  reportedGap(count: number): void;
  /** The stream holds nothing and expects nothing. */
  spent(stream: Stream): void;
}

/** One ordered run of events with at most one consumer: a session's main stream, or one for some requests. */
export class Stream {
  /** When its consumer dropped, on the `performance.now()` clock, unless another has come since. */
  droppedAt: number | undefined;
  private consumer: Consumer | undefined;
  private flow: 'open' | 'backed-up' | 'stalled' = 'open';
  private stallTimer: Timer;
  private readonly unwritten = new List<QueuedEvent>();
  private readonly written = new List<QueuedEvent>();
  private forgotten: Forgotten | undefined;
  private seq = 0;
  /** The id of the last event written, or of the place before the first. */
  private cursor: string;
  private missed = 0;
  private hasTerminal = false;
  private onFinish: Departure = 'completed';

  /** `owed` holds the ids of the requests to be answered here; the main stream has none and finishes only with a terminal event. */
  constructor(
    readonly name: number,
    private readonly host: StreamHost,
    private readonly owed: Bytes[] | undefined,
  ) {
    this.cursor = this.eventId();
  }

  get hasConsumer(): boolean {
    return this.consumer !== undefined;
  }

  /** All that a purged main stream needs to go on. */
  get place(): MainPlace {
    return { seq: this.seq, cursor: this.cursor, missed: this.missed };
  }

  set place({ seq, cursor, missed }: MainPlace) {
    this.seq = seq;
    this.cursor = cursor;
    this.missed = missed;
  }

  notify(bytes: Bytes): void {
    this.push('notification', bytes, undefined, undefined);
  }

  ask(bytes: Wire, onLost: () => void): void {
    this.push('question', bytes, undefined, onLost);
  }

  announce(topic: Topic, bytes: Bytes, kind: 'notification' | 'notice' | 'terminal'): void {
    this.push(kind, bytes, undefined, undefined, topic);
  }

  /** Empty bytes settle a cancelled request, which gets no response. */
  respond(requestId: Bytes, bytes: Wire, kind: 'response' | 'stand-in' = 'response'): void {
    this.owed?.splice(this.owed.indexOf(requestId), 1);
    this.push(kind, bytes, requestId, undefined);
  }

  /**
   * Replaces the current consumer, and starts with what nobody has been given yet.
   * `onFinish` is how the session is left when the stream runs to its end.
   */
  attach(consumer: Consumer, onFinish: Departure = 'completed'): Attachment {
    const replaced = this.consumer;
    if (!replaced) this.host.attached();
    this.consumer = consumer;
    this.droppedAt = undefined;
    this.onFinish = onFinish;
    replaced?.end();
    this.setFlow('open');
    if (consumer.resumable) consumer.write(NO_BYTES, this.cursor);
    this.flush();
    return {
      drained: () => {
        if (this.consumer !== consumer) return;
        this.setFlow('open');
        this.flush();
      },
      dropped: () => {
        if (this.consumer !== consumer) return;
        this.droppedAt = performance.now();
        this.release('dropped');
      },
    };
  }

  /** Ends the current consumer, and queues again what came after `from`. False if nothing is or will be there. */
  rewind(from: Position): boolean {
    const kept = [...this.written, ...this.unwritten].filter((event) => event.seq > from.seq);
    const gone = this.forgotten?.after(from.seq) ?? [];
    this.clear();
    this.dismiss('dropped');
    for (const event of kept) this.queue(event);
    this.seq = Math.max(this.seq, from.seq);
    this.missed = this.seq - from.seq - kept.length;
    this.cursor = formatEventId(from);
    for (const { onLost } of gone) onLost?.();
    const coming = new Set([...(this.owed ?? []), ...kept.map((event) => event.requestId)]);
    const lost = this.owed
      ? from.owed.filter((id) => !coming.has(id))
      : gone.flatMap(({ requestId }) => requestId ?? []);
    this.owed?.push(...lost);
    this.missed = Math.max(0, this.missed - lost.length);
    for (const id of lost) this.respond(id, RESPONSE_DROPPED.withId(id).bytes, 'stand-in');
    return !this.isFinished;
  }

  /** Hands the questions that nobody has been given over to a stream that is being read. */
  moveQuestionsTo(other: () => Stream): void {
    for (const event of [...this.unwritten]) {
      if (!event.onLost) continue;
      this.remove(event);
      other().ask(event.bytes, event.onLost);
    }
  }

  /** The consumer counts as not reading until it drains. */
  stall(): void {
    this.setFlow('stalled');
    this.host.backlog.enforce();
  }

  /** Stops keeping an event that has been written. */
  evict(event: QueuedEvent): void {
    this.remove(event);
    // On a request stream, the event id itself says which responses are owed.
    if (event.onLost || (event.requestId && !this.owed)) {
      this.forgotten ??= new Forgotten();
      this.forgotten.add(event);
    }
    this.checkSpent();
  }

  /** Gives up an event that nobody has been given. */
  drop(event: QueuedEvent): void {
    // A consumer that resumes learns of a missing response from its event id; one that stays needs an error.
    if (event.requestId !== undefined && (this.consumer || !this.owed)) {
      this.host.backlog.free(event);
      event.kind = 'stand-in';
      if (event.bytes) event.bytes = RESPONSE_DROPPED.withId(event.requestId).bytes;
      this.host.backlog.hold(event, false);
      return;
    }
    this.remove(event);
    this.missed++;
    event.onLost?.();
    this.checkSpent();
  }

  /** Frees every event. The next consumer is told how many it missed. */
  purge(): void {
    this.missed += this.unwritten.size;
    this.clear();
  }

  /** Writes what is left without waiting for the consumer, and ends it. One that is not reading is spared the notifications. */
  close(): void {
    const { consumer, flow, unwritten } = this;
    const left = [...unwritten].filter(({ kind }) => flow !== 'stalled' || kind !== 'notification');
    this.missed += unwritten.size - left.length;
    if (consumer && this.missed > 0) this.reportGap(consumer);
    for (const event of left) consumer?.write(event.bytes, event.eventId, event.topic);
    this.clear();
    this.dismiss('dropped');
  }

  private get isFinished(): boolean {
    return (this.hasTerminal || this.owed?.length === 0) && this.unwritten.size === 0;
  }

  private eventId(): string {
    return formatEventId({ stream: this.name, seq: this.seq, owed: this.owed ?? [] });
  }

  private push(
    kind: QueuedEvent['kind'],
    bytes: Wire,
    requestId: Bytes | undefined,
    onLost: QueuedEvent['onLost'],
    topic?: Topic,
  ): void {
    if (this.hasTerminal) return;
    this.hasTerminal = kind === 'terminal';
    const seq = ++this.seq;
    const eventId = this.consumer?.resumable === false ? undefined : this.eventId();
    const event: QueuedEvent = {
      stream: this,
      seq,
      eventId,
      kind,
      topic,
      bytes,
      requestId,
      onLost,
      shelf: undefined,
      onShelf: undefined,
      inStream: undefined,
      isWritten: false,
      writtenAt: 0,
    };
    this.host.backlog.newest = event;
    this.queue(event);
    this.flush();
  }

  private queue(event: QueuedEvent): void {
    event.isWritten = false;
    event.inStream = this.unwritten.add(event);
    this.host.backlog.hold(event, this.consumer !== undefined && this.flow !== 'stalled');
  }

  private flush(): void {
    const { consumer, host } = this;
    if (consumer && this.flow === 'open') {
      if (this.missed > 0) this.reportGap(consumer);
      while (this.unwritten.first && this.consumer === consumer && this.flow === 'open')
        this.write(consumer, this.unwritten.first);
      if (this.consumer === consumer && this.isFinished)
        this.dismiss(this.hasTerminal ? 'dropped' : this.onFinish);
    }
    host.backlog.enforce();
  }

  private reportGap(consumer: Consumer): void {
    const count = this.missed;
    this.missed = 0;
    this.host.reportedGap(count);
    const notice = gapNotice(count, 'while the client was away or not reading');
    if (consumer.missed) consumer.missed(count, notice);
    else consumer.write(warning(notice).bytes, undefined);
  }

  private write(consumer: Consumer, event: QueuedEvent): void {
    this.unwritten.remove(event.inStream);
    // A request stream's stand-ins can be made again from an event id, so they push out no real event.
    if (consumer.resumable && !(event.kind === 'stand-in' && this.owed)) {
      event.isWritten = true;
      event.inStream = this.written.add(event);
      this.host.backlog.keepForReplay(event);
    } else {
      this.host.backlog.free(event);
    }
    this.cursor = event.eventId ?? this.cursor;
    if (consumer.write(event.bytes, event.eventId, event.topic)) return;
    this.flow = 'backed-up';
    this.stallTimer = housekeepingTimer(STALL_MS + event.bytes.length / STALL_BYTES_PER_MS, () =>
      this.stall(),
    );
  }

  /** Also refiles the unwritten events, whose protection depends on whether anyone is reading. */
  private setFlow(flow: 'open' | 'stalled'): void {
    const wasReading = this.flow === 'backed-up';
    clearTimeout(this.stallTimer);
    this.flow = flow;
    const reading = this.consumer !== undefined && flow === 'open';
    if (!(wasReading && reading)) for (const event of this.unwritten) this.host.backlog.hold(event, reading);
  }

  /** Ends the consumer, if there is one. */
  dismiss(how: Departure): void {
    const { consumer } = this;
    if (!consumer) return;
    this.release(how);
    consumer.end();
  }

  private release(how: Departure): void {
    this.consumer = undefined;
    this.setFlow('open');
    for (const event of [...this.unwritten]) if (event.kind === 'stand-in' && this.owed) this.remove(event);
    this.host.backlog.enforce();
    this.host.detached(how);
    this.checkSpent();
  }

  private remove(event: QueuedEvent): void {
    (event.isWritten ? this.written : this.unwritten).remove(event.inStream);
    this.host.backlog.free(event);
  }

  private clear(): void {
    for (const event of [...this.written, ...this.unwritten]) this.remove(event);
    this.forgotten = undefined;
  }

  private checkSpent(): void {
    if (!this.consumer && this.isFinished && this.written.size === 0) this.host.spent(this);
  }
}
