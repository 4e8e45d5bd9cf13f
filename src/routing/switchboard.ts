import { MoorageError } from '../errors.js';
import { CLOSE_REASONS, type CloseReason } from '../events.js';
import { type Era, META, metaOf } from '../message/era.js';
import type { JsonObject } from '../message/json.js';
import type { Message } from '../message/message.js';
import type { Resource } from '../pool/connection.js';
import type { LeaseKind } from '../pool/lease.js';
import { ask, type Conversation, Upstream } from '../upstream/upstream.js';
import { Attribution } from './attribution.js';
import { Call } from './call.js';
import type { ProcessWatcher } from './channel.js';
import { ConnectionLog } from './connection-log.js';
import { Dispatcher } from './dispatcher.js';
import { type Handshake, ownRequest } from './handshake.js';
import type { Owner } from './key.js';
import { Members } from './members.js';
import { PrivateState } from './private-state.js';
import { letRootsSettle } from './roots.js';
import type { Route } from './route.js';
import type { Server } from './server.js';
import { failedStart, Startup } from './startup.js';
import type { Task } from './task.js';
import { bystander, type ServerConnection } from './work.js';

const MAX_QUOTED_LENGTH = 4096;

/** The MCP side of one pooled connection: its start, whom it may serve, and what its end costs them. */
export class Switchboard implements Resource {
  /** Undefined for a spare. */
  owner: Owner | undefined;
  isShared = false;
  /** A client has sent a request here, so the server may no longer be as it started. */
  isInUse = false;
  readonly members: Members = new Members(this);
  readonly log: ConnectionLog = new ConnectionLog(this);
  readonly tasks = new Map<string, Task>();
  readonly attribution: Attribution;
  /** On a shared server that asks for roots: the one route whose roots this process has. */
  reservedFor: Route | undefined;
  readonly dispatcher: Dispatcher = new Dispatcher(this);
  /** The era that this connection's users speak. */
  era: Era = 'legacy';
  /** The server's answer to the handshake. Set once started. */
  greeting: Message | undefined;
  /** Set once it is closing. */
  stopped: Promise<void> | undefined;

  private upstream: Upstream | undefined;
  private bridge: Conversation | undefined;
  private startup: Startup | undefined;
  /** The route whose handshake it gets. Undefined while the connection is blank. */
  private opener: Route | undefined;
  private privateState: PrivateState | undefined;
  private lossRecorded = false;
  /** It died or was killed before it was retired, so no other connection has taken its place. */
  private wasCutShort = false;

  constructor(
    readonly connection: ServerConnection,
    readonly server: Server,
  ) {
    this.attribution = new Attribution(connection);
  }

  /** Keeps a blank connection for one session. */
  reserve(owner: Owner): void {
    this.owner = owner;
    this.log.handOver();
  }

  /** Comes before `start`. */
  assign(opener: Route): void {
    const handshake = opener.handshake as Handshake;
    if (this.owner) this.server.prestarts.get(this.owner)?.handOver();
    this.opener = opener;
    this.owner = opener.owner;
    this.isShared = opener.isShared;
    this.era = handshake.era;
    this.log.forgetEarly();
    if (this.isShared) {
      if (this.server.habits.asksForRoots && handshake.offersRoots) this.reservedFor = opener;
    } else if (this.owner !== 'library') {
      this.privateState = new PrivateState(
        (params) => this.ask('tools/list', params),
        () => this.connection.lease('session', bystander('Moorage')),
        () => {
          opener.reportState(false);
          this.connection.settle();
        },
      );
    }
  }

  /** There from the start on, which comes before any lease is granted. */
  get conversation(): Conversation {
    return this.bridge ?? (this.upstream as Upstream);
  }

  /** Whether the server itself speaks the modern era here, with or without a bridge. */
  get isStateless(): boolean {
    return this.upstream?.era === 'modern';
  }

  get pid(): number | undefined {
    return this.upstream?.link.pid;
  }

  get hasPrivateState(): boolean {
    return this.privateState?.exists ?? false;
  }

  get watcher(): ProcessWatcher | undefined {
    return this.owner && this.server.prestarts.get(this.owner)?.watcher;
  }

  /** The start of one of the server's messages, without its secrets. */
  quote(message: Message): string {
    return (this.upstream as Upstream).quote(message, MAX_QUOTED_LENGTH);
  }

  launch(): Upstream {
    const { server, connection } = this;
    this.upstream = new Upstream(
      (listener) => server.openLink(listener, this.opener?.login ?? {}),
      this.dispatcher,
    );
    server.events.emit({
      type: 'connection.opened',
      server: server.name,
      connection: connection.id,
      pid: this.pid,
    });
    return this.upstream;
  }

  async start(): Promise<void> {
    const { server, connection, dispatcher } = this;
    const opener = this.opener as Route;
    const handshake = opener.handshake as Handshake;
    const leaving = opener.isFill ? [] : (server.catalog?.makeWay() ?? []);
    if (leaving.length > 0 && !this.upstream) {
      opener.keeper.settleOn(connection);
      await Promise.all(leaving);
      if (!connection.isOpen) return;
    }
    const upstream = this.upstream ?? this.launch();
    upstream.link.keepHostAlive(true);
    const startup = new Startup(server, upstream, dispatcher);
    this.startup = startup;
    opener.keeper.settleOn(connection);

    const { greeting, bridge } = await startup.run(this.isShared ? handshake.anonymous() : handshake);
    this.bridge = bridge;
    if (handshake.offersRoots && opener.isEstablished && !this.isStateless) {
      await letRootsSettle(upstream, () => dispatcher.rootsAnswered);
    }
    this.greeting = greeting;
    this.startup = undefined;
    this.members.started();
  }

  /** The link failed, or never came up. */
  broke(error: MoorageError): void {
    if (this.startup) this.connection.close('start-failed', this.startup.explain(error));
    else if (this.opener) this.connection.close('died', error);
    else this.connection.close('start-failed', failedStart(error));
  }

  /** A remote server no longer knows this connection's session. */
  forgotten(): void {
    if (this.startup)
      this.broke(
        new MoorageError(
          'START_FAILED',
          `Server "${this.server.name}" forgot a session that it had just begun`,
        ),
      );
    else this.connection.retire('forgotten');
  }

  setBusy(busy: boolean): void {
    this.upstream?.link.keepHostAlive(busy);
  }

  setPaused(paused: boolean): void {
    if (this.connection.isOpen) this.upstream?.link.setPaused(paused);
  }

  unlisted(reason: CloseReason, error: MoorageError | undefined): void {
    // Whatever the running calls set up will be lost too, unless the server has turned them away.
    if (reason !== 'forgotten')
      for (const { request } of this.runningToolCalls) this.privateState?.served(request.params.name);
    this.wasCutShort = error !== undefined || reason === 'killed';
    this.recordLoss(reason, error);
    for (const route of [...this.members.routes]) route.keeper.displaced(reason);
  }

  async close(reason: CloseReason, error: MoorageError | undefined): Promise<void> {
    const { name, events } = this.server;
    this.startup?.stop();
    const cutOff = `Server "${name}" was stopped before it answered: ${CLOSE_REASONS[reason]}`;
    const failure = error ?? new MoorageError('CLOSED', cutOff, { outcome: 'unknown' });
    this.stopped = (this.bridge ?? this.upstream)?.close(failure);
    for (const task of [...this.tasks.values()]) task.forget();
    if (this.wasCutShort && failure.code !== 'WRONG_ERA') queueMicrotask(() => this.watcher?.ended(failure));
    await this.stopped;
    this.log.flush();
    const connection = this.connection.id;
    const why =
      error?.code === 'WRONG_ERA'
        ? { reason: 'probed' as const, error: undefined }
        : { reason, error: error?.message };
    events.emit({ type: 'connection.closed', server: name, connection, ...why });
  }

  /** Once a server has asked a question, a shared connection runs one session's calls at a time. */
  accepts(route: Route, kind: LeaseKind): boolean {
    // A bridge reshapes results for one kind of client. The server behind it is stateless, so nothing is split.
    if (this.bridge && route.handshake?.takesEitherEra !== this.opener?.handshake?.takesEitherEra)
      return false;
    if (!this.isShared || this.era === 'modern') return true;
    if (this.reservedFor) return this.reservedFor === route;
    return kind !== 'call' || !this.server.habits.asksQuestions || this.attribution.onlyWorkOf(route);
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
    return (
      this.reservedFor === route || (this.opener === route && this.owner?.startsWith('session:') === true)
    );
  }

  /** Returns the upstream id. Throws if nothing could be sent. */
  send(message: Message, call: Call): number {
    const { route } = call;
    this.attribution.used(route);
    if (!this.isInUse && !route.isFill) {
      this.isInUse = true;
      this.server.catalog?.firstUse(this, route, message);
    }
    if (route.logLevel !== undefined && route.home !== this.connection) this.members.replayLogLevel(route);
    if (message.method === 'tools/call') this.privateState?.prepare();
    return this.conversation.send(message, call);
  }

  /** The server has run this request, or may have. */
  served(request: Message): void {
    if (request.method !== 'tools/call' || !this.privateState || !this.connection.isOpen) return;
    this.privateState.served(request.params.name);
    this.opener?.reportState(this.privateState.exists);
    if (this.connection.closeReason !== undefined) this.recordLoss(this.connection.closeReason, undefined);
  }

  post(notification: Message): void {
    if (this.greeting) this.conversation.post(notification);
  }

  /** A request on a route's behalf whose answer nobody needs. Until it comes, the route may be causing messages. */
  tell(method: string, params: JsonObject, route: Route): void {
    const done = this.attribution.background(route);
    this.ask(method, params).then(done, done);
  }

  /** Returns the function that stops following. */
  followProgress(id: number, follower: (notification: Message) => void): () => void {
    return (this.upstream as Upstream).followProgress(id, follower);
  }

  /** Work was cancelled or left behind. It may still ask or log, and then nobody could tell for whom. */
  abandoned(route: Route, request?: Message): void {
    const isSilent = this.era === 'modern' && !(request && metaOf(request)[META.logLevel]);
    if (this.servesOnly(route) || isSilent) return;
    this.attribution.abandoned(route);
    if (this.server.habits.asksQuestions && !this.isStateless) this.connection.retire('ambiguous');
  }

  toolsChanged(): void {
    this.privateState?.toolsChanged();
  }

  private get runningToolCalls(): Call[] {
    const calls = [...this.connection.work].flatMap(({ holder }) => (holder instanceof Call ? holder : []));
    return calls.filter(({ isRunning, request }) => isRunning && request.method === 'tools/call');
  }

  private ask(method: string, params: JsonObject): Promise<Message> {
    return ask(this.conversation, ownRequest(this.era, method, params));
  }

  private recordLoss(reason: CloseReason, error: MoorageError | undefined): void {
    const { server, connection } = this;
    if (this.lossRecorded || !this.hasPrivateState) return;
    if (reason === 'released' || reason === 'session-ended' || reason === 'shutdown') return;
    this.lossRecorded = true;
    server.events.emit({ type: 'state.lost', server: server.name, connection: connection.id, reason });
    // A tool call that fails with the death has told its caller already.
    const told = (error !== undefined || reason === 'killed') && this.runningToolCalls.length > 0;
    if (told || server.settings.onStateLoss === 'continue') return;
    server.lostState.record(this.owner as Owner, error?.message ?? `${CLOSE_REASONS[reason]}.`);
  }
}
