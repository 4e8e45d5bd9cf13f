import { MoorageError } from '../errors.js';
import { cancellation, EMPTY_RESULT } from '../message/build.js';
import { type Bytes, toText } from '../message/bytes.js';
import { rawAt } from '../message/edit.js';
import { type Era, META, metaOf } from '../message/era.js';
import { type Message, sameId } from '../message/message.js';
import { IdTable } from './id-table.js';
import type { Link, LinkListener, LogSource } from './link.js';
import { Question } from './question.js';

/** Hears exactly one of `answer` and `fail`, unless its request is cancelled. */
export interface Receiver {
  answer(response: Message): void;
  fail(error: MoorageError): void;
  /** Carries the upstream token, which is the request's upstream id. */
  progress(notification: Message): void;
  /** These two take what the transport, or a subscription id, shows to belong to this request. */
  notification?(message: Message): void;
  question?(question: Question): void;
}

/** What a connection's users say to its server, whichever era lies beneath. */
export interface Conversation {
  /** Returns the request's upstream id. Throws, having sent nothing, if the link cannot take it. */
  send(request: Message, receiver: Receiver): number;
  /** For messages that nobody awaits: a failure goes to the log. */
  post(message: Message): void;
  /** The receiver hears nothing more; a late answer is ignored. */
  cancel(id: number, reason: string): void;
  /** Fails every open request with `error`, and ends the link. */
  close(error: MoorageError): Promise<void>;
}

/** A request of Moorage's own. */
export function ask(conversation: Conversation, request: Message): Promise<Message> {
  return new Promise((answer, fail) => {
    conversation.send(request, { answer, fail, progress: () => {} });
  });
}

export interface UpstreamListener {
  notification(message: Message): void;
  question(question: Question): void;
  log(line: string, source: LogSource): void;
  expired(): void;
  ended(error: MoorageError): void;
}

/** Some servers hand a numeric id or token back as a string. */
function numberIn(raw: Bytes): number {
  return Number(raw.startsWith('"') ? raw.slice(1, -1) : raw);
}

/**
 * The JSON-RPC conversation on one link. Every request gets an id of this link's own, which doubles as its
 * progress token, so whatever ids callers use can never collide.
 */
export class Upstream implements Conversation, LinkListener {
  readonly link: Link;
  /** Set once the handshake has shown it. */
  era: Era = 'legacy';
  private readonly receivers = new IdTable<Receiver>();
  /** Progress that outlives its request, as a task's does. */
  private readonly followers = new Map<number, (notification: Message) => void>();
  private readonly questions = new Set<Question>();
  private closedWith: MoorageError | undefined;

  constructor(
    open: (listener: LinkListener) => Link,
    private readonly listener: UpstreamListener,
  ) {
    this.link = open(this);
  }

  send(request: Message, receiver: Receiver): number {
    if (this.closedWith) throw this.closedWith;
    const id = this.receivers.add(receiver);
    try {
      this.link.send(request.withToken(id).withId(id));
    } catch (error) {
      this.receivers.take(id);
      throw error;
    }
    return id;
  }

  post(message: Message): void {
    if (this.closedWith) return;
    try {
      this.link.send(message);
    } catch (error) {
      this.log((error as MoorageError).message, 'protocol');
    }
  }

  cancel(id: number, reason: string): void {
    if (this.receivers.take(id)) this.post(cancellation(id, reason));
  }

  /** Returns the function that stops following. */
  followProgress(id: number, follower: (notification: Message) => void): () => void {
    this.followers.set(id, follower);
    return () => this.followers.delete(id);
  }

  close(error: MoorageError): Promise<void> {
    this.closedWith = error;
    for (const question of this.questions) question.withdraw('The server is gone');
    for (const id of this.receivers.keys()) this.failed(id, error);
    return this.link.close();
  }

  message(message: Message, related?: number): void {
    if (this.closedWith) return;
    if (message.isResponse) this.response(message);
    else if (message.kind === 'request') this.request(message, related);
    else if (message.method === 'notifications/progress') this.progress(message);
    else if (message.method === 'notifications/cancelled') this.withdrawal(message);
    else this.notification(message, related);
  }

  failed(id: number, error: MoorageError): void {
    this.receivers.take(id)?.fail(error);
  }

  /** The start of a message, fit for the log. */
  quote({ bytes }: Message, length: number): string {
    const secrets = this.link.secrets?.();
    const start = toText(bytes.slice(0, 4 * (length + (secrets?.reach ?? 0))) as Bytes);
    return secrets ? secrets.maskStart(start, length).masked : start.slice(0, length);
  }

  log(line: string, source: LogSource): void {
    this.listener.log(line, source);
  }

  expired(): void {
    this.listener.expired();
  }

  ended(error: MoorageError): void {
    this.listener.ended(error);
  }

  private response(response: Message): void {
    const id = numberIn(response.id);
    if (id > 0) this.receivers.take(id)?.answer(response);
    else this.log(`A response to no request: ${this.quote(response, 500)}`, 'protocol');
  }

  private notification(message: Message, related: number | undefined): void {
    const id = related ?? (this.era === 'modern' ? metaOf(message)[META.subscriptionId] : undefined);
    if (id === undefined) {
      this.listener.notification(message);
      return;
    }
    // What belongs to a request that has ended belongs to nobody.
    const receiver = this.receivers.get(Number(id));
    if (receiver?.notification) receiver.notification(message);
    else if (receiver) this.listener.notification(message);
  }

  private request(request: Message, related: number | undefined): void {
    if (request.method === 'ping') {
      this.post(EMPTY_RESULT.withId(request.id));
      return;
    }
    const question: Question = new Question(
      request,
      (message) => this.post(message),
      () => this.questions.delete(question),
    );
    this.questions.add(question);
    const receiver = related === undefined ? undefined : this.receivers.get(related);
    if (receiver?.question) receiver.question(question);
    else if (receiver || related === undefined) this.listener.question(question);
    else question.refuse('The request that this belongs to has ended');
  }

  private progress(notification: Message): void {
    const id = numberIn(notification.token);
    const receiver = this.receivers.get(id);
    if (receiver) receiver.progress(notification);
    else this.followers.get(id)?.(notification);
  }

  private withdrawal(notification: Message): void {
    const id = rawAt(notification, ['params', 'requestId']);
    const { reason } = notification.params;
    if (this.era === 'modern') {
      this.failed(
        numberIn(id),
        new MoorageError('CLOSED', 'The server ended the request', { outcome: 'unknown' }),
      );
    }
    for (const question of this.questions) {
      if (!sameId(question.message.id, id)) continue;
      question.withdraw(typeof reason === 'string' ? reason : 'The server withdrew its request');
    }
  }
}
