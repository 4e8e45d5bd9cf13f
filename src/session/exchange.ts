import { MoorageError } from '../errors.js';
import { failure } from '../message/build.js';
import { type Bytes, NO_BYTES } from '../message/bytes.js';
import type { Wire } from '../message/rope.js';
import type { LimitError } from '../routing/usage.js';
import type { Attachment, Responder } from './consumer.js';
import type { Departure } from './presence.js';
import type { Stream } from './stream.js';

const BATCH_TOO_LARGE = failure(
  new MoorageError(
    'MESSAGE_TOO_LARGE',
    'The answers to this batch are together larger than maxMessageBytes. Send its requests one by one',
    { outcome: 'answered' },
  ),
);

/** Where the messages that belong to a request go. */
export interface Destination {
  /** Empty bytes settle a cancelled request. */
  respond(requestId: Bytes, bytes: Wire): void;
  limited?(error: LimitError): void;
  /** The stream for anything besides the response. */
  stream(): Stream;
}

export interface ExchangeHost {
  readonly main: Stream;
  openStream(owed: Bytes[]): Stream;
  attached(): void;
  detached(how: Departure): void;
}

/**
 * The requests of one delivery and their responder. Most get a plain reply, and cost no stream; one is opened
 * only when something else must be sent, or when the wait has grown long enough to be worth resuming.
 */
export class Exchange implements Destination, Attachment {
  private own: Stream | undefined;
  private attachment: Attachment | undefined;
  /** True until the responder has been replied to, handed to a stream, or lost. */
  private waiting = true;
  private readonly responses: Wire[] = [];
  private readonly answered: Bytes[] = [];

  constructor(
    private readonly host: ExchangeHost,
    private readonly requestIds: Bytes[],
    private readonly responder: Responder,
    /** How the session is left once the reply is out. */
    private readonly departure: Departure,
    /** The bytes that a batch's plain reply may still take. */
    private room: number,
  ) {
    host.attached();
  }

  respond(requestId: Bytes, bytes: Wire): void {
    const fits = this.requestIds.length === 1 || bytes.length <= this.room;
    if (!fits) this.stream();
    if (this.own) {
      this.own.respond(requestId, bytes);
      return;
    }
    // A client whose response closed before its first event id has no way to ask for the rest.
    if (!this.waiting) return;
    if (fits) this.room -= bytes.length;
    this.responses.push(fits ? bytes : BATCH_TOO_LARGE.withId(requestId).bytes);
    if (this.answered.push(requestId) < this.requestIds.length) return;
    this.waiting = false;
    this.responder.reply(this.responses.includes(NO_BYTES) ? this.responses.filter(Boolean) : this.responses);
    this.host.detached(this.departure);
  }

  limited(error: LimitError): void {
    if (this.requestIds.length === 1) this.responder.limited?.(error);
  }

  stream(): Stream {
    if (this.waiting && this.responder.canStream) {
      this.waiting = false;
      const stream = this.host.openStream([...this.requestIds]);
      this.own = stream;
      this.attachment = stream.attach(this.responder, this.departure);
      this.host.detached(this.departure);
      for (const [index, id] of this.answered.entries()) stream.respond(id, this.responses[index] as Wire);
      this.responses.length = 0;
    }
    return this.own ?? this.host.main;
  }

  drained(): void {
    this.attachment?.drained();
  }

  dropped(): void {
    this.attachment?.dropped();
    if (!this.waiting) return;
    this.waiting = false;
    this.host.detached('dropped');
  }
}
