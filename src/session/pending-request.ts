import { MoorageError } from '../errors.js';
import type { List, ListEntry } from '../list.js';
import { failure } from '../message/build.js';
import { type Bytes, NO_BYTES } from '../message/bytes.js';
import type { Message } from '../message/message.js';
import type { Wire } from '../message/rope.js';
import type { Caller, Cancellable, Channel, Question } from '../routing/channel.js';
import { LimitError, type Usage } from '../routing/usage.js';
import type { Destination } from './exchange.js';
import { isSetup } from './memo.js';
import type { Questions } from './questions.js';

export interface RequestHost {
  readonly pending: List<PendingRequest>;
  readonly questions: Questions;
  /** No answer goes out while the memo lags behind what the answer would tell. */
  readonly unsaved: Promise<void> | undefined;
  readonly usage: Usage | undefined;
  /** A request that sets the session up has succeeded. */
  setUp(request: Message): void;
  /** The client's `initialize` failed, and it has been told. */
  handshakeFailed(response: Message): void;
}

/** A client's request that has no answer yet. Each is its own object, so ids may repeat freely. */
export class PendingRequest implements Caller {
  readonly id: Bytes;
  readonly isListen: boolean;
  private readonly size: number;
  private readonly isHandshake: boolean;
  private readonly setup: Message | undefined;
  private entry: ListEntry<PendingRequest> | undefined;
  private call: Cancellable | undefined;

  constructor(
    private readonly host: RequestHost,
    private readonly destination: Destination,
    request: Message,
  ) {
    this.id = request.id;
    this.size = request.wire.length;
    this.isListen = request.method === 'subscriptions/listen';
    this.isHandshake = request.method === 'initialize';
    this.setup = isSetup(request) ? request : undefined;
  }

  send(channel: Channel, request: Message): void {
    this.entry = this.host.pending.add(this);
    this.host.usage?.addCalls(1, this.size);
    this.call = channel.request(request, this);
  }

  answer(response: Message): void {
    if (this.setup && response.kind === 'result') this.host.setUp(this.setup);
    const { wire } = response.withId(this.id);
    const { unsaved } = this.host;
    if (unsaved) void unsaved.then(() => this.settle(wire));
    else this.settle(wire);
    if (this.isHandshake && response.kind === 'error') this.host.handshakeFailed(response);
  }

  fail(error: MoorageError): void {
    if (error instanceof LimitError) this.destination.limited?.(error);
    this.answer(failure(error));
  }

  notification(message: Message): void {
    this.destination.stream().notify(message.bytes);
  }

  question(question: Question): void {
    this.host.questions.put(question, this.destination.stream());
  }

  /** The client's own cancellation, which gets no response. */
  cancel(reason: string): void {
    if (this.isHandshake) return;
    this.call?.cancel(reason);
    this.settle(NO_BYTES);
  }

  /** The session can no longer wait for the answer. */
  abandon(reason: string): void {
    const outcome = this.call?.cancel(reason) ? 'unknown' : 'not-sent';
    this.settle(failure(new MoorageError('SESSION_ENDED', reason, { outcome })).withId(this.id).bytes);
  }

  private settle(bytes: Wire): void {
    if (!this.host.pending.remove(this.entry)) return;
    this.host.usage?.addCalls(-1, -this.size);
    this.destination.respond(this.id, bytes);
  }
}
