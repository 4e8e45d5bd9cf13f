import { MoorageError } from '../../errors.js';
import type { Message } from '../../message/message.js';
import { type Caller, type Cancellable, settle, turnAway } from '../channel.js';
import { afterward } from '../errand.js';
import type { Handshake } from '../handshake.js';
import { ListenFilter } from '../modern/listen-filter.js';
import type { Route } from '../route.js';
import type { Server } from '../server.js';
import type { Switchboard } from '../switchboard.js';
import type { Entry } from './entry.js';
import { Launch, variantOf } from './identity.js';
import { HeldListen, type Lister, RouteLister } from './listers.js';
import { isServedBy, recheck } from './recheck.js';
import { capabilitiesIn, isStartUp, LISTEN, respond } from './requests.js';
import { Shelf, type ShelfOwner } from './shelf.js';
import type { CatalogStore } from './store.js';

/** Kinds of client that one server's catalog keeps in memory. While all are in use, others go to the server. */
const MAX_SHELVES = 32;

/**
 * Stands in for the process that a client would be given, as long as that would be a fresh one: it answers
 * what editors send at start-up. A route that has a connection never comes here.
 */
export class Catalog implements ShelfOwner {
  /** By variant, least recently used first. */
  private readonly shelves = new Map<string, Shelf>();
  private readonly routes = new Map<Route, { readonly lister: RouteLister; readonly shelf: Shelf }>();
  private currentLaunch: Launch | undefined;
  private restartedAt = 0;

  constructor(
    readonly server: Server,
    readonly store: CatalogStore,
  ) {}

  get launch(): Launch {
    this.currentLaunch ??= new Launch(this.server.definition);
    return this.currentLaunch;
  }

  request(route: Route, message: Message, caller: Caller): Cancellable {
    const shelf = isStartUp(route, message) && this.standsInFor(route) && this.shelfFor(route, message);
    if (!shelf) return route.send(message, caller, undefined);
    if (!shelf.filling && shelf.fresh()) return this.serve(shelf, route, message, caller);
    const filled = shelf.fill(route, message);
    const step = afterward(filled, caller, (hasEntry) =>
      hasEntry && !route.home && this.standsInFor(route)
        ? this.serve(shelf, route, message, caller)
        : route.send(message, caller, undefined),
    );
    const endUse = (): void => route.endUse();
    route.beginUse();
    filled.then(endUse, endUse);
    return step;
  }

  isFresh({ filledAt, stamp, lacksModern }: Entry): boolean {
    const { settings, habits } = this.server;
    const age = Date.now() - filledAt;
    if (age < 0 || age >= settings.catalogLifetime || filledAt < this.restartedAt) return false;
    return !(lacksModern && habits.answersProbes) && stamp === this.launch.stamp();
  }

  /** A client's process is about to start. Some servers cannot run twice, so it waits for these ends of the fills' processes. */
  makeWay(): Promise<void>[] {
    for (const shelf of this.shelves.values()) shelf.release();
    return [...this.server.pool.connections].flatMap(({ closeReason, resource }) =>
      closeReason === 'listed' ? (resource.stopped ?? []) : [],
    );
  }

  /** `request` is the first that any client sends on this connection. */
  firstUse(board: Switchboard, route: Route, request: Message): void {
    const shelf = this.shelves.get(variantOf(route.handshake as Handshake, request));
    if (shelf) void recheck(shelf, board, route, request);
    if (board.era === 'legacy') return;
    for (const lister of this.listersOf(board))
      if (lister instanceof HeldListen) lister.handOver(board.connection);
  }

  /** A list has changed on a connection that serves several routes, of which some may not have joined it yet. Listens overhear it. */
  broadcast(board: Switchboard, change: Message): void {
    for (const lister of this.listersOf(board))
      if (!lister.route.home && !lister.route.hasOwnHandshake) lister.tell(change);
  }

  /** True if the route was one that hears of changes. */
  forget(route: Route): boolean {
    const known = this.routes.get(route);
    known?.shelf.listers.delete(known.lister);
    return this.routes.delete(route);
  }

  /** Clients hear of a reload from elsewhere. */
  redefined(): void {
    this.currentLaunch = undefined;
    for (const shelf of this.shelves.values()) shelf.clear();
  }

  /** An operator restarts a server to get its new version, so every client should list again. */
  restarted(): void {
    this.restartedAt = Date.now();
    for (const shelf of this.shelves.values()) shelf.withdraw();
  }

  private standsInFor(route: Route): boolean {
    const { settings, definition, pool, prestarts } = this.server;
    if (!settings.catalog || definition.target.type !== 'stdio' || pool.draining) return false;
    if (prestarts.has(route.owner)) return false;
    for (const { key, closeReason, resource } of pool.connections) {
      const isJoinable = key === route.key && closeReason === undefined && !resource.isReservedAgainst(route);
      if (isJoinable && resource.isInUse) return false;
    }
    return true;
  }

  private shelfFor(route: Route, message: Message): Shelf | undefined {
    const { shelves } = this;
    const variant = variantOf(route.handshake as Handshake, message);
    const shelf = shelves.get(variant) ?? new Shelf(this, variant);
    shelves.delete(variant);
    if (shelves.size >= MAX_SHELVES) {
      const unused = [...shelves].find(([, { listers, filling }]) => listers.size === 0 && !filling);
      if (!unused) return undefined;
      unused[1].release();
      shelves.delete(unused[0]);
    }
    shelves.set(variant, shelf);
    return shelf;
  }

  private serve(shelf: Shelf, route: Route, message: Message, caller: Caller): Cancellable {
    const entry = shelf.entry as Entry;
    if (entry.lacksModern) {
      this.server.habits.foundLegacy();
      return turnAway(
        caller,
        new MoorageError('WRONG_ERA', `Server "${this.server.name}" is known to lack the modern era`),
      );
    }
    const capabilities = message.method === LISTEN && capabilitiesIn(entry);
    if (capabilities) {
      const granted = ListenFilter.of(message).within(capabilities);
      return new HeldListen(route, message, caller, granted, shelf.listers).start();
    }
    const response = respond(entry, route, message);
    if (!response || response.bytes.length > this.server.settings.maxMessageBytes)
      return route.send(message, caller, undefined);
    shelf.served.add(message.method);
    if (route.handshake?.era === 'legacy' && !this.routes.has(route)) {
      const lister = new RouteLister(route);
      shelf.listers.add(lister);
      this.routes.set(route, { lister, shelf });
    }
    return settle(caller, response);
  }

  private listersOf(board: Switchboard): Lister[] {
    const all = [...this.shelves.values()].flatMap(({ listers }) => [...listers]);
    return all.filter((lister) => isServedBy(lister, board));
  }
}
