import { isModern } from '../message/era.js';
import type { Message } from '../message/message.js';
import {
  type Caller,
  type Cancellable,
  type Channel,
  mapAnswer,
  type ProcessWatcher,
  turnAway,
} from './channel.js';
import type { Client } from './endpoint.js';
import { filterTools, privately } from './filter.js';
import { FoldedRoute } from './folded-route.js';
import { ownerOf } from './key.js';
import { sendModern } from './modern/request.js';
import { ModernRoutes } from './modern/routes.js';
import { ObservedCall } from './observed-call.js';
import { forbidden, PermittedCall } from './permitted-call.js';
import { Prestart } from './prestart.js';
import { Route } from './route.js';
import type { Server } from './server.js';

/** One client's way to one server. An `initialize` makes it legacy for good; until then each request shows its era. */
export class ServerChannel implements Channel {
  private legacy: Route | undefined;
  private folded: FoldedRoute | undefined;
  /** A session's own. Requests without one share the server's. */
  private modern: ModernRoutes | undefined;
  private prestarted: Prestart | undefined;

  constructor(
    private readonly server: Server,
    private readonly client: Client,
    /** The merged endpoint reports its client's calls itself, each once. */
    private readonly isMember: boolean,
  ) {
    if (client.lostStateAt?.delete(server.name)) server.inheritLoss(`session:${client.session}`);
  }

  request(message: Message, caller: Caller): Cancellable {
    if (!this.server.events.wantsCalls || this.isMember) return this.permit(message, caller);
    const observed = new ObservedCall(caller, this.server, this.client, message);
    observed.call = this.permit(message, observed);
    return observed;
  }

  prestart(watcher: ProcessWatcher): void {
    const owner = ownerOf(this.server.definition, this.client);
    if (this.prestarted || !owner.startsWith('session:')) return;
    this.prestarted = new Prestart(this.server, owner, watcher, this.client.usage?.tenant);
    this.prestarted.start(this.client.label);
  }

  notify(message: Message): void {
    this.legacy?.notify(message);
  }

  holdsTask(taskId: unknown): boolean {
    const routes = this.client.isSessionless ? this.server.sessionless : this.modern;
    return Boolean(this.legacy?.holdsTask(taskId) || routes?.existing(this.client)?.holdsTask(taskId));
  }

  throttle(on: boolean): boolean {
    return this.routes.map((route) => route.throttle(on)).includes(true);
  }

  offer(reclaim: (() => void) | undefined): void {
    this.prestarted?.offer(reclaim);
    for (const route of this.routes) route.offer(reclaim);
  }

  suspend(): void {
    this.prestarted?.letGo('session-expired');
    if (this.legacy) this.folded = new FoldedRoute(this.legacy);
    this.legacy = undefined;
    this.closeModern();
  }

  resume(): void {
    this.legacy ??= this.folded?.unfold(this.server, this.client);
    this.folded = undefined;
  }

  close(): void {
    this.prestarted?.close();
    this.legacy?.close();
    if (this.folded) this.server.lostState.forget(`session:${this.client.session}`);
    this.closeModern();
  }

  private get routes(): Route[] {
    return [...(this.legacy ? [this.legacy] : []), ...(this.modern?.all ?? [])];
  }

  private permit(message: Message, caller: Caller): Cancellable {
    const { principal } = this.client;
    if (!principal?.allowsServer) return this.filter(message, caller);
    if (!principal.allowsServer(this.server.name)) return turnAway(caller, forbidden(false));
    const permitted = new PermittedCall(caller, this.server, principal, message);
    permitted.call = this.filter(message, permitted);
    return permitted;
  }

  private filter(message: Message, caller: Caller): Cancellable {
    const allows = this.client.principal?.allowsTool;
    if (!allows) return this.send(message, caller);
    return filterTools(
      (tool) => allows(this.server.name, tool),
      (list) => this.server.habits.latestPages.recognize('included tools', list),
      message,
      message.method === 'tools/list' ? mapAnswer(caller, privately) : caller,
      (filtered) => this.send(message, filtered),
    );
  }

  private send(message: Message, caller: Caller): Cancellable {
    const { server, client } = this;
    if (client.isSessionless) return sendModern(server.sessionless, client, message, caller);
    if (this.prestarted && message.method !== 'ping') this.prestarted.stopWaiting();
    if (!this.legacy?.handshake && isModern(message)) {
      this.modern ??= new ModernRoutes(server);
      return sendModern(this.modern, client, message, caller);
    }
    this.legacy ??= new Route(server, client);
    return this.legacy.request(message, caller);
  }

  private closeModern(): void {
    this.modern?.close();
    this.modern = undefined;
  }
}
