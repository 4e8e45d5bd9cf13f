import { MoorageError, messageOf } from '../errors.js';
import type { Message } from '../message/message.js';
import { formatDuration } from '../time.js';
import type { Receiver } from '../upstream/upstream.js';
import type { Audience, Caller, Cancellable, Question } from './channel.js';
import type { Route } from './route.js';
import type { Rule } from './rules.js';
import { type ServerConnection, type ServerLease, Work } from './work.js';

/** How often a request follows a remote server that keeps forgetting its session. */
const MAX_RESENDS = 2;

/** One request, from asking for a lease to its one outcome. It runs at most once. */
export class Call extends Work implements Receiver, Cancellable {
  /** Set once a lease is granted. */
  connection: ServerConnection | undefined;
  /** Zero until the request is sent. */
  upstreamId = 0;
  private lease: ServerLease | undefined;
  private finished = false;
  private resends = 0;
  private isOffered = false;
  private isWaiting = false;

  constructor(
    route: Route,
    readonly request: Message,
    private readonly caller: Caller,
    private readonly rule: Rule,
    /** The connection that the request must go to, if not any that the route may use. */
    private pinned: ServerConnection | undefined,
  ) {
    super(route);
  }

  get audience(): Audience {
    return this.caller;
  }

  start(): void {
    const { route } = this;
    route.beginUse();
    if (this.caller.timeout !== undefined) route.server.deadlines.set(this, this.caller.timeout);
    this.acquire();
  }

  granted(lease: ServerLease, connection: ServerConnection): void {
    const { route, rule } = this;
    this.stopWaiting();
    this.lease = lease;
    this.connection = connection;
    // The state may have been lost while this call waited.
    if (this.failIfStateLost()) return;
    // The connection has since been given another client's roots.
    if (rule.kind === 'call' && this.pinned && connection.resource.isReservedAgainst(route)) {
      this.moveOn();
      return;
    }
    const home = route.keeper.settleOn(connection);
    if (rule.atHome && home !== connection) {
      home.lease(rule.kind, this);
      lease.release();
      return;
    }
    const outgoing = rule.before?.(this, connection.resource) ?? this.request;
    if (outgoing.isResponse) this.settle(outgoing);
    else this.send(outgoing, connection);
  }

  refused(error: MoorageError): void {
    this.fail(error);
  }

  answer(response: Message): void {
    this.isRunning = false;
    const board = (this.connection as ServerConnection).resource;
    board.served(this.request);
    this.settle(this.rule.after?.(this, board, response) ?? response);
  }

  fail(error: MoorageError): void {
    if (error.code === 'REMOTE_SESSION_EXPIRED' && this.resends++ < MAX_RESENDS) {
      this.moveOn();
      return;
    }
    if (this.isRunning && error.outcome !== 'not-sent') this.connection?.resource.served(this.request);
    if (this.finish()) this.caller.fail(error);
  }

  notification(message: Message): void {
    if (this.rule.kind === 'session') this.caller.notification(message);
    else this.connection?.resource.dispatcher.notification(message, this);
  }

  question(question: Question): void {
    this.connection?.resource.dispatcher.question(question, this);
  }

  offer(reclaim: (() => void) | undefined): void {
    this.isOffered = reclaim !== undefined;
    if (this.lease) this.route.server.pool.offer(this.lease, reclaim);
  }

  progress(notification: Message): void {
    const { token } = this.request;
    if (token) this.caller.notification(notification.withToken(token));
  }

  cancel(reason: string): boolean {
    const wasRunning = this.isRunning;
    if (wasRunning && this.connection) {
      const board = this.connection.resource;
      board.conversation.cancel(this.upstreamId, reason);
      board.served(this.request);
      if (this.rule.kind === 'call') board.abandoned(this.route, this.request);
    }
    this.finish();
    return wasRunning;
  }

  expire(): void {
    const { timeout } = this.caller;
    const { name, settings } = this.route.server;
    const limit =
      timeout === undefined
        ? `callTimeout (${formatDuration(settings.callTimeout)})`
        : formatDuration(timeout);
    const message = `Server "${name}" did not answer ${this.request.method} within ${limit}`;
    const outcome = this.cancel(message) ? 'unknown' : 'not-sent';
    this.caller.fail(new MoorageError('CALL_TIMEOUT', message, { outcome }));
  }

  private acquire(): void {
    const { route, rule, pinned } = this;
    if (this.failIfStateLost()) return;
    const lease = pinned ? pinned.lease(rule.kind, this) : route.server.pool.acquire(route, rule.kind, this);
    this.lease ??= lease;
    if (lease.state === 'waiting') this.startWaiting();
  }

  private startWaiting(): void {
    const { usage } = this.route;
    const refusal = usage?.refusalToWait();
    this.isWaiting = !refusal;
    if (refusal) this.fail(refusal);
    else usage?.addWaitingCalls(1);
  }

  private stopWaiting(): void {
    if (this.isWaiting) this.route.usage?.addWaitingCalls(-1);
    this.isWaiting = false;
  }

  /** Takes a request that has not run to another connection. */
  private moveOn(): void {
    const { lease } = this;
    this.lease = this.pinned = this.connection = undefined;
    this.isRunning = false;
    lease?.release();
    if (!this.finished) this.acquire();
  }

  private send(request: Message, connection: ServerConnection): void {
    const { server } = this.route;
    try {
      this.upstreamId = connection.resource.send(request, this);
    } catch (error) {
      // A bridge cannot rewrite a request that nests too deeply.
      this.fail(
        error instanceof MoorageError ? error : new MoorageError('INVALID_ARGUMENT', messageOf(error)),
      );
      return;
    }
    this.isRunning = true;
    if (this.caller.timeout === undefined) server.deadlines.set(this, server.settings.callTimeout);
  }

  /** A call pinned to a live connection still has that connection's state. */
  private failIfStateLost(): boolean {
    if (this.request.method !== 'tools/call' || this.pinned?.isOpen) return false;
    const error = this.route.server.lostState.take(
      this.route.owner,
      this.request.params.requestState !== undefined,
    );
    if (!error) return false;
    this.route.reportState(false);
    this.fail(error);
    return true;
  }

  private settle(response: Message): void {
    if (this.finish()) this.caller.answer(response);
  }

  /** True the first time only. The lease is back before the caller hears anything. */
  private finish(): boolean {
    if (this.finished) return false;
    this.finished = true;
    this.isRunning = false;
    this.stopWaiting();
    if (this.isOffered) this.offer(undefined);
    this.lease?.release();
    this.route.endUse();
    return true;
  }
}
