import type { IncomingHttpHeaders } from 'node:http';
import type { MoorageError } from '../errors.js';
import { failure } from '../message/build.js';
import type { Bytes } from '../message/bytes.js';
import type { Message } from '../message/message.js';
import type { Caller, Cancellable, Question } from '../routing/channel.js';
import type { Client, Endpoint } from '../routing/endpoint.js';
import type { Identity } from '../routing/key.js';
import { NOBODY } from '../routing/modern/routes.js';
import { LimitError, type Usage } from '../routing/usage.js';
import type { Attachment, Consumer } from './consumer.js';
import { Outbox, type OutboxListener } from './outbox.js';
import type { Stream } from './stream.js';

/** The consumer of the response to one request that has no session. */
export interface LoneResponder extends Consumer {
  readonly canStream: boolean;
  /** Takes the response, in place of `write` and `end`. */
  replyWith(response: Message): void;
  /** The response that follows says that a limit turned the request away. */
  limited?(error: LimitError): void;
}

/** What a request's client has at a gateway that is one of several. */
export interface Standing extends Pick<Client, 'onState' | 'statePrefix'> {
  /** No answer goes out until this resolves. */
  unsaved?(): Promise<void> | undefined;
}

const UNWATCHED = { attach(): void {}, detach(): void {} };

/** A modern request without a session. It lives as long as its responder: there is no grace and no resumption. */
export class LoneRequest implements Caller, Attachment, OutboxListener {
  private readonly id: Bytes;
  private isCounted = false;
  private call: Cancellable | undefined;
  private standing: Standing | undefined;
  private outbox: Outbox | undefined;
  private own: Stream | undefined;
  private attachment: Attachment | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly request: Message,
    private readonly responder: LoneResponder,
    readonly headers: IncomingHttpHeaders,
    readonly usage: Usage | undefined,
  ) {
    this.id = request.id;
  }

  send({ principal, scope }: Identity, standing?: Standing): void {
    this.standing = standing;
    const label = scope === undefined ? 'request' : `scope ${scope}`;
    const { usage } = this;
    this.isCounted = true;
    usage?.addCalls(1, this.request.bytes.length);
    const channel = this.endpoint.open({
      principal,
      scope,
      usage,
      isSessionless: true,
      label,
      audience: NOBODY,
      onState: standing?.onState,
      statePrefix: standing?.statePrefix,
    });
    this.call = channel.request(this.request, this);
  }

  answer(response: Message): void {
    const unsaved = this.standing?.unsaved?.();
    if (unsaved) void unsaved.then(() => this.standing && this.deliver(response));
    else this.deliver(response);
  }

  private deliver(response: Message): void {
    this.uncount();
    if (this.own) this.own.respond(this.id, response.withId(this.id).wire);
    else this.responder.replyWith(response.withId(this.id));
  }

  fail(error: MoorageError): void {
    if (error instanceof LimitError) this.responder.limited?.(error);
    this.answer(failure(error));
  }

  notification(message: Message): void {
    if (this.responder.canStream) this.stream().notify(message.bytes);
  }

  question(question: Question): void {
    NOBODY.question(question);
  }

  /** Most requests get a plain reply, and cost no stream. */
  stream(): Stream {
    if (!this.own) {
      this.outbox = new Outbox(() => this.endpoint.settings, UNWATCHED, this);
      this.own = this.outbox.openStream([this.id]);
      this.attachment = this.own.attach(this.responder);
    }
    return this.own;
  }

  drained(): void {
    this.attachment?.drained();
  }

  /** In the modern era, closing the stream is the cancellation. */
  dropped(): void {
    this.standing = undefined;
    this.uncount();
    this.call?.cancel('The client closed its stream');
    this.attachment?.dropped();
    this.outbox?.close();
  }

  /** Its connection may be serving others. */
  throttle(): boolean {
    return false;
  }

  reportedGap(count: number): void {
    this.endpoint.events.emit({ type: 'events.dropped', server: this.endpoint.name, session: '', count });
  }

  private uncount(): void {
    if (this.isCounted) this.usage?.addCalls(-1, -this.request.bytes.length);
    this.isCounted = false;
  }
}
