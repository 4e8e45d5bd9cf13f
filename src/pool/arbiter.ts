import type { Timer } from '../time.js';
import type { Backoff } from './backoff.js';
import type { Connection, Limits, Resource } from './connection.js';
import { nextAfter, type Shares } from './fairness.js';
import type { Claim, Lease } from './lease.js';
import type { Listing } from './listing.js';
import { type Line, WaitingRoom } from './waiting-room.js';

/** The pool, as its arbiter sees it. */
export interface ArbiterOwner<R extends Resource> {
  readonly limits: Limits;
  readonly connections: ReadonlySet<Connection<R>>;
  readonly backoff: Backoff;
  /** Counts and lists a new connection, without starting it. */
  open(key: string, isBlank: boolean, open: (connection: Connection<R>) => R): Connection<R>;
  nobodyWaits(): void;
}

/** Shares a pool's places out among the leases that found no connection: who is next, and who gives way. */
export class Arbiter<R extends Resource> {
  private readonly waiting = new WaitingRoom<R>(() => this.emptied());
  /** Leases whose absent holders would give way at the cap, longest absent first. */
  private readonly offers = new Map<Lease<R>, () => void>();
  private backoffTimer: Timer;
  private serving = false;

  constructor(
    private readonly pool: ArbiterOwner<R>,
    private readonly listed: Listing<R>,
    private readonly shares: Shares<R>,
  ) {}

  get hasWaiters(): boolean {
    return this.waiting.lines.size > 0;
  }

  waiters(): Lease<R>[] {
    return this.waiting.leases();
  }

  /** The lease has a connection on return, if one can be opened now. */
  add(key: string, lease: Lease<R>): void {
    this.waiting.add(key, lease);
    this.serveWaiters();
  }

  offer(lease: Lease<R>, reclaim: (() => void) | undefined): void {
    this.offers.delete(lease);
    if (!reclaim) return;
    this.offers.set(lease, reclaim);
    this.serveWaiters();
  }

  freed(connection: Connection<R>): void {
    if (!this.hasWaiters) return;
    const line = this.waiting.lines.get(connection.key);
    const other = line && nextAfter(connection.lastTenant, line.leases);
    if (other) this.admitWaiter(line, other);
    if (line) this.admitLine(line);
    this.serveWaiters();
  }

  closed(connection: Connection<R>): void {
    this.shares.forget(connection);
    this.serveWaiters();
  }

  private admitLine(line: Line<R>): void {
    for (const lease of line.leases) this.admitWaiter(line, lease);
  }

  private admitWaiter(line: Line<R>, lease: Lease<R>): void {
    const connection = this.listed.find(lease.claim as Claim<R>, lease.kind);
    if (!connection) return;
    line.remove(lease);
    connection.admit(lease);
  }

  private serveWaiters(): void {
    if (this.serving) return;
    this.serving = true;
    for (const line of this.waiting.lines.values()) if (!this.serve(line)) break;
    this.makeRoom();
    this.serving = false;
  }

  /** Opens a connection for the line's first lease. False if no line can have one now. */
  private serve(line: Line<R>): boolean {
    const { remaining, startError } = this.pool.backoff;
    if (remaining > 0 && startError) {
      for (const lease of [...line.leases]) lease.refuse(startError);
      return true;
    }
    if (this.pool.connections.size >= this.pool.limits.maxConnections) return false;
    if (remaining > 0) {
      this.backoffTimer ??= setTimeout(() => {
        this.backoffTimer = undefined;
        this.serveWaiters();
      }, remaining);
      return false;
    }
    const claim = this.shares.firstWithRoom(line, this.pool.limits.maxConnections)?.claim;
    if (!claim) return true;
    const connection = this.pool.open(line.key, claim.isBlank ?? false, (opened) => claim.open(opened));
    this.shares.charge(connection, claim.tenant);
    this.admitLine(line);
    this.waiting.sendToBack(line);
    connection.start();
    return true;
  }

  private makeRoom(): void {
    const { maxConnections } = this.pool.limits;
    while (this.hasWaiters) {
      const { places, atShare } = this.shares.demand(this.waiting.lines.values(), maxConnections);
      const all = [...this.pool.connections];
      const open = all.filter((connection) => connection.isOpen);
      if (open.length + places > maxConnections && this.freeOne(open)) continue;
      // A tenant that has its share makes room among its own connections, one at a time.
      const freedOwn = [...atShare].some((tenant) => {
        const own = all.filter((connection) => this.shares.openerOf(connection) === tenant);
        const isFull = !this.shares.hasRoom(tenant, maxConnections);
        return isFull && own.every(({ isOpen }) => isOpen) && this.freeOne(own);
      });
      if (!freedOwn) return;
    }
  }

  /** False if none of the connections can give way. */
  private freeOne(connections: readonly Connection<R>[]): boolean {
    const [idle] = connections
      .filter((connection) => connection.state === 'idle' && !connection.resource.hasPrivateState)
      .sort((a, b) => a.idleSince - b.idleSince);
    if (idle) {
      idle.retire('capacity');
      return true;
    }
    for (const [lease, reclaim] of this.offers) {
      if (lease.state === 'over') this.offers.delete(lease);
      // An offer made during a start stands until that is over.
      if (lease.state !== 'held' || !connections.includes(lease.place as Connection<R>)) continue;
      this.offers.delete(lease);
      reclaim();
      return true;
    }
    return false;
  }

  private emptied(): void {
    clearTimeout(this.backoffTimer);
    this.backoffTimer = undefined;
    this.pool.nobodyWaits();
  }
}
