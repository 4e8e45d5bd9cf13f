import { randomUUID } from 'node:crypto';
import { MoorageError } from '../errors.js';
import type { SessionEndReason } from '../events.js';
import { List } from '../list.js';
import { failure, warning } from '../message/build.js';
import { rawAt } from '../message/edit.js';
import { objectIn } from '../message/json.js';
import { type Message, sameId } from '../message/message.js';
import { readMessage } from '../message/read.js';
import type { Audience, Channel, Question } from '../routing/channel.js';
import type { Client, Endpoint } from '../routing/endpoint.js';
import type { Principal } from '../routing/key.js';
import { LIST_CHANGES } from '../routing/modern/listen-filter.js';
import type { Usage } from '../routing/usage.js';
import type { Attachment, Consumer, Responder } from './consumer.js';
import { type Bookmark, firstBookmark } from './event-id.js';
import { type Destination, Exchange } from './exchange.js';
import { type Memo, MemoKeeper, NONE } from './memo.js';
import { Outbox, type OutboxListener } from './outbox.js';
import { PendingRequest, type RequestHost } from './pending-request.js';
import { Presence, type PresenceListener } from './presence.js';
import { Questions } from './questions.js';

const MAX_CLIENT_NAME_LENGTH = 100;
const SESSION_ENDED = failure(new MoorageError('SESSION_ENDED', 'The session has ended'));

export type SessionState = 'live' | 'dormant' | 'ended';

/** A `scope` pools the session's connection under that name instead of its id. */
export type SessionOrigin = Pick<Client, 'scope' | 'principal' | 'onAuthorize' | 'usage'> & {
  /** The way in, for operators to read. `browser` makes it a `BrowserSession`. */
  readonly front: string;
  /** Hears of the session's end, once. */
  readonly onEnd?: ((reason: SessionEndReason) => void) | undefined;
  /** Of a session that another gateway had, and that this one carries on. */
  readonly memo?: Memo | undefined;
  /** Hears each change of the memo, before the client hears of its cause. Answers wait for a promise that it returns. */
  readonly onMemo?: ((memo: Memo) => unknown) | undefined;
  /** Default: a new one. */
  readonly id?: string | undefined;
  /** How many gateways have had the session before. It keeps their event ids apart from this one's. */
  readonly generation?: number | undefined;
};

/** One client's conversation with Moorage, whatever front it came by. */
export class Session implements Audience, RequestHost, PresenceListener, OutboxListener {
  readonly id: string;
  /** Enough of the id to tell sessions apart in logs, and too little to use one. */
  readonly label: string;
  state: SessionState = 'live';
  /** As the client asked for it. Empty before `initialize`. */
  protocolVersion = '';
  readonly pending = new List<PendingRequest>();
  readonly questions = new Questions(this);
  readonly principal: Principal | undefined;
  readonly usage: Usage | undefined;
  readonly presence: Presence;
  readonly front: string;
  readonly openedAt: number = Date.now();
  /** What the client called itself in `initialize`. */
  clientName: string | undefined;

  private readonly onEnd: SessionOrigin['onEnd'];
  /** Its client is past the handshake, and would not hear of a failed replay. */
  private isCarriedOn = false;
  private readonly memo: MemoKeeper | undefined;
  /** A dormant session keeps only the place that its streams had reached. */
  private delivery: Outbox | Bookmark;
  protected readonly channel: Channel;
  protected handshakes = 0;

  constructor(
    readonly endpoint: Endpoint,
    origin: SessionOrigin,
    /** Hears every change of state. */
    private readonly onState: (session: Session) => void,
  ) {
    this.id = origin.id ?? randomUUID();
    this.label = this.id.slice(0, 8);
    this.principal = origin.principal;
    this.usage = origin.usage;
    this.front = origin.front;
    this.onEnd = origin.onEnd;
    this.presence = new Presence(endpoint, this);
    this.delivery = firstBookmark(origin.generation ?? 0);
    const label = `session ${this.label}`;
    const { scope, principal, onAuthorize, memo, onMemo } = origin;
    const setup = memo?.setup.map((bytes) => readMessage(bytes)) ?? [];
    this.memo = onMemo && new MemoKeeper(onMemo, setup, memo?.stateful ?? NONE);
    const state = {
      onState: this.memo?.onState.bind(this.memo),
      lostStateAt: memo && new Set(memo.stateful),
    };
    this.channel = endpoint.open({
      scope,
      principal,
      onAuthorize,
      usage: this.usage,
      ...state,
      session: this.id,
      label,
      audience: this,
    });
    this.usage?.addSessions(1);
    this.report('session.opened');
    if (memo) this.carryOn(setup);
  }

  get outbox(): Outbox {
    if (!(this.delivery instanceof Outbox))
      this.delivery = new Outbox(() => this.endpoint.settings, this.presence, this, this.delivery);
    return this.delivery;
  }

  get unsaved(): Promise<void> | undefined {
    return this.memo?.unsaved;
  }

  /** Whether the message is about a question, a request or a task that is open in this session. */
  expects(message: Message): boolean {
    if (message.isResponse) return this.questions.isOpen(message);
    if (message.method !== 'notifications/cancelled') return this.channel.holdsTask(message.params.taskId);
    return this.cancelledBy(message) !== undefined;
  }

  /** Takes messages from the client. Responses to its requests go to the main stream. */
  receive(messages: readonly Message[]): void {
    this.wake();
    this.presence.attach();
    for (const message of messages) this.handle(message, this.outbox);
    this.presence.detach();
  }

  /** Takes messages, at least one of them a request, whose responses go to `responder`. */
  exchange(messages: readonly Message[], responder: Responder): Exchange {
    this.wake();
    const ids = messages.filter((message) => message.kind === 'request').map((request) => request.id);
    // A client that has only shaken hands has not yet shown that it means to stay.
    const departure = this.handshakes === 0 ? 'dropped' : 'completed';
    const { maxMessageBytes } = this.endpoint.settings;
    const exchange = new Exchange(this.outbox, ids, responder, departure, maxMessageBytes);
    const { main } = this.outbox;
    if (this.questions.any && !main.hasConsumer && responder.canStream)
      main.moveQuestionsTo(() => exchange.stream());
    for (const message of messages) this.handle(message, exchange);
    return exchange;
  }

  /** Makes `consumer` the main stream's, in place of any other. */
  listen(consumer: Consumer): Attachment {
    this.wake();
    return this.outbox.main.attach(consumer);
  }

  resume(lastEventId: string, consumer: Consumer): Attachment | 'finished' | 'unknown' {
    this.wake();
    this.presence.attach();
    const attachment = this.outbox.resume(lastEventId, consumer);
    this.presence.detach();
    return attachment;
  }

  /** Ends the session for good. Its running calls are cancelled upstream. */
  end(reason: SessionEndReason): void {
    if (this.state === 'ended') return;
    if (this.state === 'live') this.usage?.addSessions(-1);
    this.state = 'ended';
    this.presence.stop();
    this.abandonWork('The session has ended');
    this.channel.close();
    this.outbox.close();
    this.endpoint.events.emit({
      type: 'session.closed',
      server: this.endpoint.name,
      session: this.label,
      reason,
    });
    this.onState(this);
    this.onEnd?.(reason);
  }

  /** Tells a legacy client to list again. A modern one hears of it on its listens. */
  listsChanged(): void {
    if (this.handshakes > 0) for (const change of LIST_CHANGES) this.notification(change);
  }

  /** What the principal may use is no longer what it was. */
  rightsChanged(): void {
    this.channel.review?.();
    this.listsChanged();
  }

  notification(message: Message): void {
    if (this.state === 'live') this.outbox.main.notify(message.bytes);
  }

  question(question: Question): void {
    if (this.state === 'live') this.questions.put(question, this.outbox.main);
    else question.refuse('The client is gone');
  }

  setUp(request: Message): void {
    if (this.memo?.granted(request) === false) {
      this.notification(
        warning(
          'This session has so many subscriptions that the latest would not outlast a restart of Moorage',
        ),
      );
    }
  }

  handshakeFailed(_response: Message): void {
    if (this.handshakes === 1 && !this.isCarriedOn) this.end('handshake-failed');
  }

  overdue(overdue: boolean): void {
    this.channel.offer(overdue ? () => this.presence.expire() : undefined);
  }

  /** Nobody can receive an answer any more. Only what a returning client needs is kept. */
  expired(): void {
    if (this.state !== 'live') return;
    this.state = 'dormant';
    this.usage?.addSessions(-1);
    this.abandonWork('The client was away for too long');
    this.channel.suspend();
    this.outbox.purge();
    this.delivery = this.outbox.bookmark;
    this.report('session.dormant');
    this.onState(this);
  }

  throttle(on: boolean): boolean {
    return this.channel.throttle(on);
  }

  reportedGap(count: number): void {
    this.endpoint.events.emit({
      type: 'events.dropped',
      server: this.endpoint.name,
      session: this.label,
      count,
    });
  }

  /** The servers may be other ones by now, and late answers to the old session's questions must match none. */
  private carryOn(setup: readonly Message[]): void {
    this.isCarriedOn = setup.length > 0;
    this.questions.startFrom(Date.now());
    for (const request of setup) this.handle(request, { respond: () => {}, stream: () => this.outbox.main });
    this.listsChanged();
  }

  private wake(): void {
    if (this.state !== 'dormant') return;
    this.state = 'live';
    this.usage?.addSessions(1);
    this.report('session.resumed');
    this.onState(this);
    this.channel.resume();
  }

  protected handle(message: Message, destination: Destination): void {
    if (this.state === 'ended') {
      if (message.kind === 'request') destination.respond(message.id, SESSION_ENDED.withId(message.id).bytes);
    } else if (message.kind === 'request') {
      if (message.method === 'initialize' && this.handshakes++ === 0) {
        this.protocolVersion = String(message.params.protocolVersion);
        const { name } = objectIn(message.params.clientInfo);
        if (typeof name === 'string') this.clientName = name.slice(0, MAX_CLIENT_NAME_LENGTH);
      }
      new PendingRequest(this, destination, message).send(this.channel, message);
    } else if (message.isResponse) {
      this.questions.answer(message);
    } else if (message.method === 'notifications/cancelled') {
      const { reason } = message.params;
      this.cancelledBy(message)?.cancel(
        typeof reason === 'string' ? reason : 'The client cancelled the request',
      );
    } else if (message.method !== 'notifications/progress' || !this.questions.progress(message)) {
      this.channel.notify(message);
    }
  }

  /** Of requests that share an id, the oldest goes: it is the one that a client's own timeout reaches first. */
  private cancelledBy(notification: Message): PendingRequest | undefined {
    const id = rawAt(notification, ['params', 'requestId']);
    for (const request of this.pending) if (sameId(request.id, id)) return request;
    return undefined;
  }

  protected abandonWork(reason: string): void {
    this.questions.refuseAll(reason);
    // Newest first, so that ending a running call does not start one that waits behind it.
    for (const request of [...this.pending].reverse()) request.abandon(reason);
  }

  private report(type: 'session.opened' | 'session.dormant' | 'session.resumed'): void {
    this.endpoint.events.emit({ type, server: this.endpoint.name, session: this.label });
  }
}
