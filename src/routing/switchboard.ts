import { MoorageError } from '../errors.js';
import { CLOSE_REASONS, type CloseReason } from '../events.js';
import { request } from '../message/build.js';
import type { Message } from '../message/message.js';
import type { Resource } from '../pool/connection.js';
import type { LeaseKind } from '../pool/lease.js';
import { formatDuration, type Timer } from '../time.js';
import type { LogSource } from '../upstream/link.js';
import { Upstream } from '../upstream/upstream.js';
import { Attribution } from './attribution.js';
import { Call } from './call.js';
import { Dispatcher } from './dispatcher.js';
import type { Handshake } from './handshake.js';
import type { Owner } from './key.js';
import { reaches } from './log-level.js';
import { LogLimit } from './log-limit.js';
import { PrivateState } from './private-state.js';
import type { Route } from './route.js';
import type { Server } from './server.js';
import { asStartError, letRootsSettle, shakeHands } from './startup.js';
import { Subscribers } from './subscribers.js';
import type { Task } from './task.js';
import type { ServerConnection } from './work.js';

/** The MCP side of one pooled connection: its handshake, the routes that use it, and what they have set up. */
export class Switchboard implements Resource {
  readonly server: Server;
  readonly owner: Owner;
  readonly isShared: boolean;
  /** The routes whose home this is. */
  readonly members = new Set<Route>();
  readonly subscribers = new Subscribers();
  readonly tasks = new Map<string, Task>();
  readonly attribution: Attribution;
  /** On a shared server that asks for roots: the one route whose roots this process has. */
  reservedFor: Route | undefined;
  logLevel: string | undefined;
  /** Set once started. */
  initializeResponse: Message | undefined;

  private link: Upstream | undefined;
  private readonly privateState: PrivateState | undefined;
  private readonly logLimit = new LogLimit((notice) => this.emitLog(notice, 'protocol'));
  private lossRecorded = false;
  private startTimer: Timer;

  constructor(
    readonly connection: ServerConnection,
    private readonly opener: Route,
  ) {
    this.server = opener.server;
    this.owner = opener.owner;
    this.isShared = this.owner === 'everyone';
    this.attribution = new Attribution(connection);
    if (this.isShared) {
      if (this.server.asksForRoots && opener.handshake?.offersRoots) this.reservedFor = opener;
    } else if (this.owner !== 'library') {
      this.privateState = new PrivateState(() => connection.settle());
    }
  }

  /** There from the start on, which comes before any lease is granted. */
  get upstream(): Upstream {
    return this.link as Upstream;
  }

  get pid(): number | undefined {
    return this.link?.link.pid;
  }

  get hasPrivateState(): boolean {
    return this.privateState?.exists ?? false;
  }

  async start(): Promise<void> {
    const { server, opener, connection } = this;
    const { name, settings, definition } = server;
    const dispatcher = new Dispatcher(this);
    const upstream = new Upstream((listener) => server.openLink(definition, listener), dispatcher);
    this.link = upstream;
    server.events.emit({ type: 'connection.opened', server: name, connection: connection.id, pid: this.pid });
    this.startTimer = setTimeout(() => {
      const limit = `startTimeout (${formatDuration(settings.startTimeout)})`;
      this.broke(
        new MoorageError('START_TIMEOUT', `Server "${name}" did not answer initialize within ${limit}`),
      );
    }, settings.startTimeout);
    opener.settleOn(connection);

    const handshake = opener.handshake as Handshake;
    const mustWaitForRoots = handshake.offersRoots && opener.isEstablished;
    const response = await shakeHands(name, upstream, this.isShared ? handshake.anonymous() : handshake);
    clearTimeout(this.startTimer);
    if (mustWaitForRoots) await letRootsSettle(upstream, () => dispatcher.rootsAnswered);
    this.initializeResponse = response;
    for (const route of this.members) this.replay(route);
  }

  /** The link failed, or never came up. */
  broke(error: MoorageError): void {
    if (this.connection.state === 'starting') this.connection.close('start-failed', asStartError(error));
    else this.connection.close('died', error);
  }

  setBusy(busy: boolean): void {
    this.upstream.link.keepHostAlive(busy);
  }

  setPaused(paused: boolean): void {
    if (this.connection.isOpen) this.link?.link.setPaused(paused);
  }

  unlisted(reason: CloseReason, error: MoorageError | undefined): void {
    this.recordLoss(reason, error);
    for (const route of [...this.members]) route.displaced(reason);
  }

  async close(reason: CloseReason, error: MoorageError | undefined): Promise<void> {
    const { name, events } = this.server;
    clearTimeout(this.startTimer);
    const cutOff = `Server "${name}" was stopped before it answered: ${CLOSE_REASONS[reason]}`;
    const closed = this.link?.close(error ?? new MoorageError('CLOSED', cutOff, { outcome: 'unknown' }));
    for (const task of [...this.tasks.values()]) task.forget();
    await closed;
    this.logLimit.flush();
    const connection = this.connection.id;
    events.emit({ type: 'connection.closed', server: name, connection, reason, error: error?.message });
  }

  /** Once a server has asked a question, a shared connection runs one session's calls at a time. */
  accepts(route: Route, kind: LeaseKind): boolean {
    if (!this.isShared) return true;
    if (this.reservedFor) return this.reservedFor === route;
    return kind !== 'call' || !this.server.asksQuestions || this.attribution.onlyWorkOf(route);
  }

  isReservedAgainst(route: Route): boolean {
    return this.reservedFor !== undefined && this.reservedFor !== route;
  }

  /** Whether no other client can be affected by what `route` does here. */
  servesOnly(route: Route): boolean {
    return !this.isShared || this.reservedFor === route;
  }

  /** Whether the connection has no use once `route` is gone. */
  belongsTo(route: Route): boolean {
    return this.reservedFor === route || (this.opener === route && this.owner.startsWith('session:'));
  }

  join(route: Route): void {
    this.members.add(route);
    if (this.initializeResponse) this.replay(route);
  }

  leave(route: Route): void {
    this.members.delete(route);
    if (!this.initializeResponse) return;
    for (const uri of route.subscriptions) {
      const last = this.subscribers.remove(uri, route);
      if (last && this.connection.closeReason === undefined)
        this.tell(request('resources/unsubscribe', { uri }), route);
    }
  }

  /** Returns the upstream id. Throws if nothing could be sent. */
  send(message: Message, call: Call): number {
    const { route } = call;
    this.attribution.used(route);
    if (route.logLevel !== undefined && route.home !== this.connection) this.replayLogLevel(route);
    if (message.method === 'tools/call' && this.privateState) {
      this.privateState.called(message.params.name, this.upstream);
      if (this.connection.closeReason !== undefined) this.recordLoss(this.connection.closeReason, undefined);
    }
    return this.upstream.send(message, call);
  }

  post(notification: Message): void {
    if (this.initializeResponse) this.upstream.post(notification);
  }

  /** A request on a route's behalf whose answer nobody needs. Until it comes, the route may be causing messages. */
  tell(message: Message, route: Route): void {
    const done = this.attribution.background(route);
    this.upstream.ask(message).then(done, done);
  }

  /** Work was cancelled or left behind. It may still ask, and then nobody could tell for whom. */
  abandoned(route: Route): void {
    if (this.servesOnly(route)) return;
    this.attribution.abandoned(route);
    if (this.server.asksQuestions) this.connection.retire('ambiguous');
  }

  toolsChanged(): void {
    this.privateState?.toolsChanged();
  }

  log(line: string, source: LogSource): void {
    if (this.logLimit.admits(line)) this.emitLog(line, source);
  }

  private emitLog(line: string, source: LogSource): void {
    const { name, events } = this.server;
    events.emit({ type: 'server.log', server: name, connection: this.connection.id, source, line });
  }

  private replay(route: Route): void {
    this.replayLogLevel(route);
    for (const uri of route.subscriptions) {
      if (this.subscribers.add(uri, route)) this.tell(request('resources/subscribe', { uri }), route);
    }
  }

  private replayLogLevel(route: Route): void {
    const level = route.logLevel;
    if (level === undefined || (this.logLevel !== undefined && reaches(level, this.logLevel))) return;
    this.logLevel = level;
    this.tell(request('logging/setLevel', { level }), route);
  }

  private recordLoss(reason: CloseReason, error: MoorageError | undefined): void {
    const { server, connection } = this;
    if (this.lossRecorded || !this.hasPrivateState) return;
    if (reason === 'released' || reason === 'session-ended' || reason === 'shutdown') return;
    this.lossRecorded = true;
    server.events.emit({ type: 'state.lost', server: server.name, connection: connection.id, reason });
    // A tool call that fails with the death has told its caller already.
    const told =
      error !== undefined &&
      [...connection.work].some(
        ({ holder }) => holder instanceof Call && holder.isRunning && holder.request.method === 'tools/call',
      );
    if (told || server.settings.onStateLoss === 'continue') return;
    server.lostState.record(this.owner, error?.message ?? `${CLOSE_REASONS[reason]}.`);
  }
}
