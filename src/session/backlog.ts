import type { Settings } from '../config/types.js';
import { List, type ListEntry } from '../list.js';
import type { Bytes } from '../message/bytes.js';
import type { Wire } from '../message/rope.js';
import type { Usage } from '../routing/usage.js';
import { housekeepingTimer, type Timer } from '../time.js';
import type { Topic } from './consumer.js';
import type { Stream } from './stream.js';

export interface QueuedEvent {
  readonly stream: Stream;
  readonly seq: number;
  readonly eventId: string | undefined;
  /** `stand-in` is the error left where a response was dropped. Nothing follows a `terminal`, and it always stays. */
  kind: 'notification' | 'notice' | 'question' | 'response' | 'stand-in' | 'terminal';
  readonly topic: Topic | undefined;
  bytes: Wire;
  /** For a response, the id of its request. */
  readonly requestId: Bytes | undefined;
  /** For a question: called if the client will never see it. */
  readonly onLost: (() => void) | undefined;
  shelf: Shelf | undefined;
  onShelf: ListEntry<QueuedEvent> | undefined;
  /** Its place among its stream's written events, or its unwritten ones. */
  inStream: ListEntry<QueuedEvent> | undefined;
  isWritten: boolean;
  writtenAt: number;
}

/** Events in the order they were added, and their size. */
class Shelf {
  readonly events = new List<QueuedEvent>();
  bytes = 0;
}

export type BacklogLimits = Pick<
  Settings,
  'maxQueuedEvents' | 'maxQueuedBytes' | 'maxMessageBytes' | 'detachGrace'
>;

/** What a reader may fall behind by, beyond the byte cap, on a server that cannot be held back for it. */
const HEADROOM_BYTES = 16 * 1024 * 1024;
/** Roughly what an event costs beside its bytes. */
const EVENT_OVERHEAD_BYTES = 256;

/**
 * Everything that a session holds for its streams, and the caps on it.
 *
 * - Events that a reading consumer has not taken yet are never dropped: past the caps, the server is held back.
 * - Events already written are kept for replay, for `detachGrace` and while there is room.
 * - Events that nobody is reading are dropped past the caps: notifications first, oldest first, never the newest.
 * - The errors left for dropped responses all stay: past the caps, the client's requests are held back.
 */
export class Backlog {
  newest: QueuedEvent | undefined;
  private readonly inTransit = new Shelf();
  private readonly written = new Shelf();
  private readonly notifications = new Shelf();
  private readonly essentials = new Shelf();
  private readonly standIns = new Shelf();
  private throttling = false;
  private agingTimer: Timer;

  constructor(
    private readonly limits: () => BacklogLimits,
    private readonly throttle: (on: boolean) => boolean,
    private readonly usage: Usage | undefined,
  ) {}

  get count(): number {
    return this.inTransit.events.size + this.written.events.size + this.unreadCount;
  }

  get bytes(): number {
    return this.inTransit.bytes + this.written.bytes + this.unreadBytes;
  }

  /** A front whose responses go to the main stream takes no more requests while this holds. */
  get isSwamped(): boolean {
    return this.exceeds(this.standIns.events.size, this.standIns.bytes);
  }

  /** Whether an answer waits for a consumer that dropped within the grace. */
  get expectsReturn(): boolean {
    const since = performance.now() - this.limits().detachGrace;
    return [...this.essentials.events].some(
      ({ kind, bytes, stream }) => kind === 'response' && bytes !== '' && (stream.droppedAt ?? since) > since,
    );
  }

  /** Files an event that is still to be written. */
  hold(event: QueuedEvent, beingRead: boolean): void {
    if (beingRead) this.shelve(event, this.inTransit);
    else if (event.kind === 'stand-in') this.shelve(event, this.standIns);
    else this.shelve(event, event.kind === 'notification' ? this.notifications : this.essentials);
  }

  keepForReplay(event: QueuedEvent): void {
    event.writtenAt = performance.now();
    this.shelve(event, this.written);
    this.agingTimer ??= housekeepingTimer(this.limits().detachGrace, () => this.age());
  }

  free(event: QueuedEvent): void {
    this.shelve(event, undefined);
    if (this.newest === event) this.newest = undefined;
  }

  /** Brings the backlog within its caps. The newest event always fits. */
  enforce(): void {
    const { newest } = this;
    this.pace();
    while (this.exceeds(this.count, this.bytes)) {
      const written = this.written.events.find((event) => event !== newest);
      if (written) written.stream.evict(written);
      else if (!this.dropUnread(newest)) return;
    }
  }

  stop(): void {
    clearTimeout(this.agingTimer);
    this.agingTimer = undefined;
    this.pace();
  }

  get unreadCount(): number {
    return this.notifications.events.size + this.essentials.events.size;
  }

  get unreadBytes(): number {
    return this.notifications.bytes + this.essentials.bytes;
  }

  /** False if the unread events are within the caps, or none of them may go. */
  private dropUnread(spared: QueuedEvent | undefined): boolean {
    if (!this.exceeds(this.unreadCount, this.unreadBytes)) return false;
    const mayGo = (event: QueuedEvent): boolean => event !== spared && event.kind !== 'terminal';
    const event = this.notifications.events.find(mayGo) ?? this.essentials.events.find(mayGo);
    event?.stream.drop(event);
    return event !== undefined;
  }

  private exceeds(count: number, bytes: number): boolean {
    const { maxQueuedEvents, maxQueuedBytes } = this.limits();
    return count > maxQueuedEvents || bytes > Math.min(maxQueuedBytes, this.usage?.backlogShare ?? Infinity);
  }

  private shelve(event: QueuedEvent, shelf: Shelf | undefined): void {
    if (event.shelf) {
      event.shelf.events.remove(event.onShelf);
      event.shelf.bytes -= event.bytes.length;
    }
    if (!event.shelf !== !shelf) this.usage?.addBytes(shelf ? event.bytes.length : -event.bytes.length);
    event.shelf = shelf;
    event.onShelf = shelf?.events.add(event);
    if (shelf) shelf.bytes += event.bytes.length;
  }

  private pace(): void {
    const { newest } = this;
    const { events, bytes } = this.inTransit;
    if (!this.exceeds(events.size, bytes)) {
      if (this.throttling) this.throttle(false);
      this.throttling = false;
      return;
    }
    this.throttling = true;
    const isHeldBack = this.throttle(true);
    if (newest?.shelf !== this.inTransit) return;
    const { maxQueuedBytes, maxMessageBytes } = this.limits();
    // A server that is held back may still finish a message, and Moorage's own answers keep coming.
    const limit = maxQueuedBytes + HEADROOM_BYTES + (isHeldBack ? maxMessageBytes : 0);
    const behind = bytes - newest.bytes.length + events.size * EVENT_OVERHEAD_BYTES;
    if (behind > limit) newest.stream.stall();
  }

  private age(): void {
    const { detachGrace } = this.limits();
    const now = performance.now();
    this.agingTimer = undefined;
    const { events } = this.written;
    for (let event = events.first; event; event = events.first) {
      const left = event.writtenAt + detachGrace - now;
      if (left > 0) {
        this.agingTimer = housekeepingTimer(Math.max(left, detachGrace / 4), () => this.age());
        return;
      }
      event.stream.evict(event);
    }
  }
}
