import type { ServerDefinition } from '../config/types.js';
import type { CloseReason } from '../events.js';
import { invalidParams } from '../message/build.js';
import type { Message } from '../message/message.js';
import type { Claim, LeaseKind, Tenant } from '../pool/lease.js';
import type { LoginContext } from '../upstream/oauth/authorizer.js';
import type { Cause } from './attribution.js';
import { Call } from './call.js';
import { type Audience, type Caller, type Cancellable, type Channel, settle, turnAway } from './channel.js';
import type { Client } from './endpoint.js';
import { filterTools } from './filter.js';
import { Handshake, outOfOrder } from './handshake.js';
import { HomeKeeper } from './home-keeper.js';
import { connectionKey, isShared, type Owner, ownerOf } from './key.js';
import { reservationOf } from './prestart.js';
import { ruleFor } from './rules.js';
import type { Server } from './server.js';
import { Switchboard } from './switchboard.js';
import type { Task } from './task.js';
import type { Usage } from './usage.js';
import type { ServerConnection } from './work.js';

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
  /** Called whenever the route holds nothing that a new one would lack, so that it can be dropped. */
  readonly onVacant?: (() => void) | undefined;
  /** Called when a connection has taken on what the route had set up on another. */
  readonly onReplayed?: (() => void) | undefined;
}

/**
 * One client's standing with one server. It outlives connections: what the client has set up (handshake,
 * subscriptions, log level) is kept here and replayed on the next one.
 */
export class Route implements Omit<Channel, 'resume'>, Claim<Switchboard> {
  handshake: Handshake | undefined;
  readonly keeper: HomeKeeper = new HomeKeeper(this);
  logLevel: string | undefined;
  readonly tasks = new Map<string, Task>();
  /** Whether the client is past its own `initialize`, and so will not pause for a new server to fetch roots. */
  isEstablished: boolean;
  /** False once suspended or closed. */
  isActive = true;

  /** Open calls and explicit leases. */
  private uses = 0;
  private placement: Placement | undefined;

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

  get usage(): Usage | undefined {
    return this.options.usage;
  }

  get tenant(): Tenant | undefined {
    return this.options.usage?.tenant;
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

  get home(): ServerConnection | undefined {
    return this.keeper.home;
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
    const recognize = (list: Message): Message => this.server.habits.latestPages.recognize('all tools', list);
    return filterTools(allowsTool, recognize, message, caller, (filtered) =>
      this.dispatch(message, filtered, pinned),
    );
  }

  /** Takes a request to the server itself, past the tool filter and the catalog. */
  send(message: Message, caller: Caller, pinned: ServerConnection | undefined): Cancellable {
    const rule = ruleFor(message.method, this.handshake?.era);
    const response = rule.local?.(this, message);
    if (response) return settle(caller, response);
    const refusal = this.server.refusal(message);
    if (refusal) return turnAway(caller, refusal);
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
      this.keeper.post(message);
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
    this.keeper.offer(reclaim);
  }

  suspend(): void {
    this.letGo('session-expired');
  }

  close(): void {
    this.letGo(this.isFill ? 'listed' : 'session-ended');
    this.keeper.subscriptions.clear();
    this.server.catalog?.forget(this);
    if (this.options.session !== undefined) this.server.lostState.forget(`session:${this.options.session}`);
  }

  replayed(): void {
    if (this.keeper.hasLeft) this.options.onReplayed?.();
  }

  /** Sets the log level for a client that cannot ask for one itself. */
  wantLogs(level: string): void {
    this.logLevel = level;
    this.home?.resource.members.replayLogLevel(this);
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
    if (!onVacant || this.uses > 0 || this.tasks.size > 0 || this.keeper.isListening) return;
    if (this.home?.resource.servesOnly(this)) return;
    this.keeper.leave();
    this.server.catalog?.forget(this);
    onVacant();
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

  private letGo(reason: CloseReason): void {
    this.isActive = false;
    this.keeper.giveUp();
    for (const task of [...this.tasks.values()]) {
      task.abandon();
      task.forget();
    }
    for (const connection of [...this.server.pool.connections]) {
      if (connection.resource.belongsTo(this)) connection.retire(reason);
    }
    this.keeper.leave();
  }
}
