import type { ServerDefinition } from '../config/types.js';
import type { MoorageError } from '../errors.js';
import type { CloseReason } from '../events.js';
import { invalidParams, warning } from '../message/build.js';
import type { Message } from '../message/message.js';
import type { Claim, LeaseKind } from '../pool/lease.js';
import { housekeepingTimer, type Timer } from '../time.js';
import type { LoginContext } from '../upstream/oauth/authorizer.js';
import type { Cause } from './attribution.js';
import { Call } from './call.js';
import { type Audience, type Caller, type Cancellable, type Channel, SETTLED, settle } from './channel.js';
import type { Client } from './endpoint.js';
import { filterTools } from './filter.js';
import { Handshake, outOfOrder } from './handshake.js';
import { connectionKey, isShared, type Owner, ownerOf } from './key.js';
import { reservationOf } from './prestart.js';
import { ruleFor } from './rules.js';
import type { Server } from './server.js';
import { Switchboard } from './switchboard.js';
import type { Task } from './task.js';
import { bystander, type ServerConnection, type ServerLease } from './work.js';

const RESUBSCRIBE_RETRY_MS = 5000;
/** Notifications that may wait for a connection. */
const MAX_WAITING_VISITS = 100;

interface Placement {
  readonly definition: ServerDefinition;
  readonly owner: Owner;
  readonly isShared: boolean;
  readonly key: string;
}

export interface RouteOptions extends Client {
  /** For a client that sends no `initialize` of its own. */
  readonly handshake?: Handshake;
  /** The route fills the catalog, and is no client's. */
  readonly isFill?: boolean;
  /** Called whenever the route holds nothing that a new one would lack, so that its keeper can drop it. */
  readonly onVacant?: (() => void) | undefined;
  /** Called when a connection has taken on what the route had set up on another. */
  readonly onReplayed?: (() => void) | undefined;
}

/**
 * One client's standing with one server. It outlives connections: what the client has set up (handshake,
 * subscriptions, log level) is kept here and replayed on the next one.
 */
export class Route implements Channel, Claim<Switchboard> {
  handshake: Handshake | undefined;
  readonly subscriptions = new Set<string>();
  logLevel: string | undefined;
  readonly tasks = new Map<string, Task>();
  /** The connection that carries the subscriptions, and whose broadcasts reach this route. */
  home: ServerConnection | undefined;
  /** Whether the client is past its own `initialize`, and so will not pause for a new server to fetch roots. */
  isEstablished: boolean;
  /** False while suspended, and once closed. */
  isActive = true;

  private homeLease: ServerLease | undefined;
  private hasLeftHome = false;
  private reclaim: (() => void) | undefined;
  /** Open calls and explicit leases. */
  private uses = 0;
  private retryTimer: Timer;
  /** Leases of the route's own that may still be waiting for a connection. */
  private visits: ServerLease[] = [];
  private placement: Placement | undefined;
  /** Listens that want this route's broadcasts. */
  private watchers = 0;

  constructor(
    readonly server: Server,
    private readonly options: RouteOptions,
  ) {
    this.handshake = options.handshake;
    this.isEstablished = options.handshake !== undefined;
  }

  get label(): string {
    return this.options.label;
  }

  get audience(): Audience {
    return this.options.audience;
  }

  get cause(): Cause {
    return { route: this, audience: this.audience };
  }

  get isSession(): boolean {
    return this.options.session !== undefined;
  }

  /** Whether the handshake is Moorage's own, as it is for a modern client. */
  get hasOwnHandshake(): boolean {
    return this.options.handshake !== undefined;
  }

  get isFill(): boolean {
    return this.options.isFill ?? false;
  }

  get isShared(): boolean {
    return this.place().isShared;
  }

  /** A connection that everyone shares uses the operator's login. */
  get login(): LoginContext {
    const { principal, onAuthorize } = this.options;
    return { principal: this.owner === 'everyone' ? undefined : principal?.name, onAuthorize };
  }

  get owner(): Owner {
    return this.place().owner;
  }

  get key(): string {
    return this.place().key;
  }

  get reservation(): string {
    return reservationOf(this.owner);
  }

  get preferred(): ServerConnection | undefined {
    return this.home;
  }

  accepts(connection: ServerConnection, kind: LeaseKind): boolean {
    return connection.resource.accepts(this, kind);
  }

  open(connection: ServerConnection): Switchboard {
    const board = new Switchboard(connection, this.server);
    board.assign(this);
    return board;
  }

  adopt({ resource }: ServerConnection): void {
    resource.assign(this);
  }

  /** `pinned` sends the request to that connection, even if it is retired. */
  request(message: Message, caller: Caller, pinned?: ServerConnection): Cancellable {
    const { allowsTool } = this.server;
    if (!allowsTool) return this.dispatch(message, caller, pinned);
    return filterTools(allowsTool, message, caller, (filtered) => this.dispatch(message, filtered, pinned));
  }

  /** Takes a request to the server itself, past the tool filter and the catalog. */
  send(message: Message, caller: Caller, pinned: ServerConnection | undefined): Cancellable {
    const rule = ruleFor(message.method, this.handshake?.era);
    const response = rule.local?.(this, message);
    if (response) return settle(caller, response);
    const refusal = this.server.refusal(message);
    if (refusal) {
      caller.fail(refusal);
      return SETTLED;
    }
    const call = new Call(this, message, caller, rule, rule.target?.(this, message) ?? pinned);
    call.start();
    return call;
  }

  notify(message: Message): void {
    // Every connection gets its own `initialized`. A request's method without an id is no notification.
    if (message.method === 'notifications/initialized' || message.method === 'tools/call') return;
    if (message.method === 'notifications/roots/list_changed') {
      if (this.home?.resource.servesOnly(this)) this.home.resource.post(message);
    } else if (this.handshake && !(this.isShared && message.method === 'notifications/progress')) {
      const dropped = (why: string): void =>
        this.audience.notification(warning(`A notification was not passed on: ${why}`));
      if (this.visits.length >= MAX_WAITING_VISITS && this.visits[0]?.state === 'waiting') {
        dropped(`${MAX_WAITING_VISITS} are already waiting for the server`);
      } else {
        this.visit(
          (connection) => connection.resource.post(message),
          (error) => dropped(error.code),
        );
      }
    }
  }

  reportState(exists: boolean): void {
    this.options.onState?.(this.server.name, exists);
  }

  holdsTask(taskId: unknown): boolean {
    return this.tasks.has(taskId as string);
  }

  throttle(on: boolean): boolean {
    for (const { resource } of this.server.pool.connections) {
      if (resource.belongsTo(this)) resource.setPaused(on);
    }
    return this.owner.startsWith('session:');
  }

  offer(reclaim: (() => void) | undefined): void {
    this.reclaim = reclaim;
    if (this.homeLease && this.home?.resource.belongsTo(this))
      this.server.pool.offer(this.homeLease, reclaim);
  }

  suspend(): void {
    this.letGo('session-expired');
  }

  resume(): void {
    this.isActive = true;
    this.server.catalog?.resumed(this);
    this.restoreSubscriptions();
  }

  close(): void {
    this.letGo('session-ended');
    this.subscriptions.clear();
    this.server.catalog?.forget(this);
    if (this.options.session !== undefined) this.server.lostState.forget(`session:${this.options.session}`);
  }

  /** Makes `connection` home unless there is one, and returns the home. A retired connection makes no home. */
  settleOn(connection: ServerConnection): ServerConnection {
    if (this.home) return this.home;
    if (connection.closeReason !== undefined || !this.isActive) return connection;
    this.home = connection;
    connection.resource.join(this);
    this.holdHomeIfNeeded();
    return connection;
  }

  /** The home no longer serves this route. Calls that run there carry on. */
  displaced(reason: CloseReason): void {
    this.leaveHome();
    if (!this.isListening || !this.isActive) this.checkVacant();
    else this.retryIn(reason === 'start-failed' ? RESUBSCRIBE_RETRY_MS : 0);
  }

  replayed(): void {
    if (this.hasLeftHome) this.options.onReplayed?.();
  }

  subscribe(uri: string): void {
    this.subscriptions.add(uri);
    this.home?.resource.subscribers.add(uri, this);
    this.holdHomeIfNeeded();
  }

  /** True if nobody else on the home connection is subscribed, so that the server should be told. */
  unsubscribe(uri: string): boolean {
    this.subscriptions.delete(uri);
    const last = this.home?.resource.subscribers.remove(uri, this) ?? true;
    this.holdHomeIfNeeded();
    return last;
  }

  /** Sets the log level for a client that cannot ask for one itself. */
  wantLogs(level: string): void {
    this.logLevel = level;
    this.home?.resource.replayLogLevel(this);
  }

  /** Keeps a home, as a subscription does, so that list changes arrive. */
  watch(on: boolean): void {
    this.watchers += on ? 1 : -1;
    this.holdHomeIfNeeded();
    this.checkVacant();
  }

  beginUse(): void {
    this.uses++;
  }

  endUse(): void {
    this.uses--;
    this.checkVacant();
  }

  checkVacant(): void {
    const { onVacant } = this.options;
    if (!onVacant || this.uses > 0 || this.tasks.size > 0 || this.isListening) return;
    if (this.home?.resource.servesOnly(this)) return;
    this.leaveHome();
    this.server.catalog?.forget(this);
    onVacant();
  }

  private get isListening(): boolean {
    return this.subscriptions.size > 0 || this.watchers > 0;
  }

  private dispatch(message: Message, caller: Caller, pinned: ServerConnection | undefined): Cancellable {
    const error = this.checkHandshake(message);
    if (error) return settle(caller, error);
    const { catalog } = this.server;
    if (this.home || pinned || !catalog) return this.send(message, caller, pinned);
    return catalog.request(this, message, caller);
  }

  /** Keeps an `initialize`, and answers a request that breaks the order of the handshake. */
  private checkHandshake(message: Message): Message | undefined {
    // A handshake of Moorage's own is asked for again to learn the server's answer to it.
    if (message === this.options.handshake?.message) return undefined;
    const error = outOfOrder(message, this.handshake !== undefined);
    if (error || message.method !== 'initialize') {
      this.isEstablished = this.handshake !== undefined;
      return error;
    }
    const handshake = Handshake.read(message);
    if (typeof handshake === 'string') return invalidParams(handshake);
    this.handshake = handshake;
    this.placement = undefined;
    return undefined;
  }

  /** Worked out again after a reload, which may have changed the mode. */
  private place(): Placement {
    const { definition } = this.server;
    if (this.placement?.definition !== definition) {
      const owner = ownerOf(definition, this.options);
      const key = this.handshake ? connectionKey(owner, this.handshake) : '';
      this.placement = { definition, owner, isShared: isShared(owner), key };
    }
    return this.placement;
  }

  /** A session holds its own connection however quiet it is; anyone holds one for a subscription. */
  private holdHomeIfNeeded(): void {
    const needed = this.home && (this.isListening || (this.isSession && !this.isShared));
    const held = this.homeLease;
    if (needed && !held) {
      this.homeLease = this.home?.lease('session', bystander(this.label));
      if (this.reclaim) this.offer(this.reclaim);
    } else if (!needed && held) {
      this.homeLease = undefined;
      this.server.pool.offer(held, undefined);
      held.release();
    }
  }

  private leaveHome(): void {
    const { home } = this;
    this.home = undefined;
    this.hasLeftHome ||= home !== undefined;
    home?.resource.leave(this);
    this.holdHomeIfNeeded();
  }

  private letGo(reason: CloseReason): void {
    this.isActive = false;
    this.reclaim = undefined;
    clearTimeout(this.retryTimer);
    for (const task of [...this.tasks.values()]) {
      task.abandon();
      task.forget();
    }
    for (const lease of this.visits.splice(0)) lease.release();
    for (const connection of [...this.server.pool.connections]) {
      if (connection.resource.belongsTo(this)) connection.retire(reason);
    }
    this.leaveHome();
  }

  /** Holds a connection just long enough to settle on it and run `use`. */
  private visit(use: (connection: ServerConnection) => void, failed: (error: MoorageError) => void): void {
    this.visits = this.visits.filter((lease) => lease.state === 'waiting');
    const visit = this.server.pool.acquire(this, 'control', {
      label: this.label,
      granted: (lease, connection) => {
        if (this.isActive) use(this.settleOn(connection));
        lease.release();
      },
      refused: failed,
    });
    if (visit.state === 'waiting') this.visits.push(visit);
  }

  private retryIn(delay: number): void {
    clearTimeout(this.retryTimer);
    if (!this.server.pool.draining)
      this.retryTimer = housekeepingTimer(delay, () => this.restoreSubscriptions());
  }

  /** A subscriber may never send another request, so it cannot be left to one to find a new home. */
  private restoreSubscriptions(): void {
    if (this.home || !this.isListening || !this.isActive) return;
    this.visit(
      () => {},
      (error) => {
        this.audience.notification(
          warning(`Resource updates are paused (${error.code}); Moorage keeps trying`),
        );
        this.retryIn(RESUBSCRIBE_RETRY_MS);
      },
    );
  }
}
