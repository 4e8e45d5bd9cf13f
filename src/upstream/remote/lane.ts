import { MoorageError } from '../../errors.js';
import { List, type ListEntry } from '../../list.js';
import type { Message } from '../../message/message.js';
import type { Ending, Post } from './post.js';
import { type Remote, spelledOut } from './remote.js';

const MAX_MESSAGES = 10_000;
const MAX_BYTES = 256 * 1024 * 1024;
/** When one of these fails, no caller's request has been sent. */
const OPENINGS = ['initialize', 'server/discover'];

/** Takes a message to the server, and ends or drops its `Outgoing`. */
export interface Carrier {
  carry(outgoing: Outgoing): void;
}

/** One message, from `send` until nothing more is owed for it. */
export class Outgoing {
  /** Undefined unless the message is a request. */
  readonly id: number | undefined;
  post: Post | undefined;
  isOpen = true;
  isWaiting = true;
  entry: ListEntry<Outgoing> | undefined;

  constructor(
    readonly message: Message,
    readonly carrier: Carrier,
    private readonly lane: Lane,
  ) {
    this.id = message.kind === 'request' ? Number(message.id) : undefined;
  }

  end(ending: Ending): void {
    const { id } = this;
    const { method } = this.message;
    const { listener } = this.lane.remote;
    if (!this.drop() || ending === undefined) return;
    if (!(ending instanceof MoorageError)) listener.message(ending, id);
    else if (id !== undefined) listener.failed(id, OPENINGS.includes(method) ? ending : spelledOut(ending));
    else listener.log(`${method || 'A response'} was not delivered: ${ending.message}`, 'protocol');
  }

  /** Ends it without a word to anyone. False if it had already ended. */
  drop(): boolean {
    if (!this.isOpen) return false;
    this.isOpen = false;
    this.lane.remove(this);
    return true;
  }
}

/** Messages of one kind. Each needs a socket, so `width` of them travel at once and the rest wait in order. */
export class Lane {
  private readonly travelling = new List<Outgoing>();
  private readonly waiting = new List<Outgoing>();
  private bytes = 0;
  private onEmpty: (() => void) | undefined;

  constructor(
    readonly remote: Remote,
    private readonly width: number,
  ) {}

  add(message: Message, carrier: Carrier): void {
    if (this.waiting.size >= MAX_MESSAGES || this.bytes > MAX_BYTES) {
      const amount = this.bytes > MAX_BYTES ? '256 MiB' : `${MAX_MESSAGES} messages`;
      throw new MoorageError('OVERLOADED', this.remote.say(`is not keeping up; ${amount} are waiting`));
    }
    this.bytes += message.bytes.length;
    const outgoing = new Outgoing(message, carrier, this);
    if (this.travelling.size < this.width) this.start(outgoing);
    else outgoing.entry = this.waiting.add(outgoing);
  }

  find(id: number): Outgoing | undefined {
    for (const outgoing of this.travelling) if (outgoing.id === id) return outgoing;
    for (const outgoing of this.waiting) if (outgoing.id === id) return outgoing;
    return undefined;
  }

  remove(outgoing: Outgoing): void {
    this.bytes -= outgoing.message.bytes.length;
    if (outgoing.isWaiting) {
      this.waiting.remove(outgoing.entry);
      return;
    }
    this.travelling.remove(outgoing.entry);
    if (this.waiting.size > 0) {
      const [next] = this.waiting;
      this.waiting.remove(next?.entry);
      this.start(next as Outgoing);
    } else if (this.travelling.size === 0) {
      this.onEmpty?.();
    }
  }

  /** For one caller, once. */
  async emptied(): Promise<void> {
    if (this.travelling.size === 0) return;
    await new Promise<void>((resolve) => {
      this.onEmpty = resolve;
    });
  }

  abort(): void {
    for (const outgoing of [...this.waiting, ...this.travelling]) {
      outgoing.post?.abort();
      outgoing.drop();
    }
  }

  private start(outgoing: Outgoing): void {
    outgoing.isWaiting = false;
    outgoing.entry = this.travelling.add(outgoing);
    outgoing.carrier.carry(outgoing);
  }
}
