import { MoorageError } from '../errors.js';
import type { CloseReason } from '../events.js';
import { atMost, formatDuration, type Timer } from '../time.js';
import { Backoff } from './backoff.js';
import { Connection, type ConnectionOwner, type Limits, type Resource } from './connection.js';
import { nextAfter, Shares } from './fairness.js';
import { type Claim, type Holder, Lease, type LeaseKind, type Tenant } from './lease.js';
import { SPARE, type SpareOwner, SpareSchedule } from './spares.js';
import { type Line, WaitingRoom } from './waiting-room.js';

/** A server that turns one client's handshake, era or login down has answered, not crashed. */
const REFUSALS: readonly string[] = ['SERVER_ERROR', 'WRONG_ERA', 'LOGIN_REQUIRED', 'LOGIN_FAILED'];

/** The connections of one server: who gets which, when one opens, and who waits. Knows nothing of MCP or I/O. */
export class Pool<R extends Resource> implements ConnectionOwner<R>, SpareOwner {
  draining = false;
  isPaused = false;
  /** Every connection that is not yet closed. All of them count toward `maxConnections`. */
  readonly connections = new Set<Connection<R>>();
  readonly backoff = new Backoff();
  /** Hears how long each lease waited that was not granted at once. */
  onWaited: Lease<R>['onWaited'];

  /** The connections that take new holders, by key. */
  private readonly listed = new Map<string, Connection<R>[]>();
  private readonly waiting = new WaitingRoom<R>(() => this.nobodyWaits());
  private readonly shares = new Shares<R>();
  /** Leases that were asked for during a pause. */
  private readonly deferred = new Set<Lease<R>>();
  /** Leases whose absent holders would give way at the cap, longest absent first. */
  private readonly offers = new Map<Lease<R>, () => void>();
  private readonly spareSchedule = new SpareSchedule(this);
  private spares: { readonly count: number; readonly open: (connection: Connection<R>) => R } | undefined;
  private backoffTimer: Timer;
  private serving = false;
  private onEmpty: (() => void) | undefined;
  private empty: Promise<void> | undefined;

  constructor(
    private readonly name: string,
    public limits: Limits,
    private readonly nextId: () => number,
  ) {}

  acquire(claim: Claim<R>, kind: LeaseKind, holder: Holder<R>): Lease<R> {
    const lease = new Lease(kind, holder, claim);
    if (this.draining) lease.refuse(this.closedError());
    else if (this.isPaused) this.defer(lease);
    else this.place(lease);
    if (lease.state === 'waiting') lease.onWaited = this.onWaited;
    return lease;
  }

  /** New holders wait, for up to `acquireTimeout`. Those already accepted carry on, and no connection closes for it. */
  pause(): void {
    this.isPaused = !this.draining;
  }

  resume(): void {
    this.isPaused = false;
    for (const lease of this.deferred) {
      this.deferred.delete(lease);
      lease.place = undefined;
      lease.stopWaitTimer();
      this.place(lease);
    }
    this.wantSpares();
  }

  /** Lets the pool call `reclaim` when it needs the place of this lease's connection; `undefined` withdraws. */
  offer(lease: Lease<R>, reclaim: (() => void) | undefined): void {
    this.offers.delete(lease);
    if (!reclaim) return;
    this.offers.set(lease, reclaim);
    this.serveWaiters();
  }

  /** Keeps `count` blank connections that any claim may adopt, as far as `maxConnections` leaves room. */
  keepSpares(count: number, open: (connection: Connection<R>) => R): void {
    this.spares = count > 0 ? { count, open } : undefined;
    this.wantSpares();
  }

  openSpares(): void {
    const { spares } = this;
    if (!spares || this.draining || this.isPaused || this.waiting.lines.size > 0) return;
    if (this.backoff.remaining > 0) {
      this.spareSchedule.arm();
      return;
    }
    const missing = spares.count - (this.listed.get(SPARE)?.length ?? 0);
    const room = this.limits.maxConnections - this.connections.size;
    for (let left = Math.min(missing, room); left > 0; left--) this.open(SPARE, true, spares.open).start();
  }

  /** Retires every connection, and lets waiters find their place afresh. */
  retireAll(reason: CloseReason): void {
    const waiters = this.waiting.leases();
    for (const lease of waiters) lease.place?.remove(lease);
    for (const lease of waiters) lease.place = undefined;
    const connections = [...this.connections];
    // All are unlisted first, so that a holder displaced from one cannot land on the next.
    this.listed.clear();
    this.backoff.reset();
    this.spareSchedule.reset();
    for (const lease of waiters) if (lease.state === 'waiting') this.place(lease);
    for (const connection of connections) connection.retire(reason);
  }

  /** Every lease, held or waiting. */
  *leases(): Iterable<Lease<R>> {
    for (const connection of this.connections) {
      yield* connection.work;
      yield* connection.holds;
    }
    yield* this.waiting.leases();
    yield* this.deferred;
  }

  /**
   * Takes no new holders, lets accepted work finish for up to `timeout`, then closes everything.
   * Of several drains, the earliest deadline counts.
   */
  async drain(timeout: number): Promise<void> {
    this.draining = true;
    this.spareSchedule.stop();
    for (const lease of this.deferred) lease.refuse(this.closedError());
    this.empty ??= new Promise((resolve) => {
      this.onEmpty = resolve;
    });
    for (const lease of [...this.leases()]) if (!lease.isWork) lease.refuse(this.closedError());
    for (const connection of [...this.connections]) connection.settle();
    this.checkEmpty();
    await atMost(timeout, this.empty);
    for (const lease of [...this.leases()]) lease.refuse(this.closedError());
    for (const connection of [...this.connections]) connection.close('shutdown');
    await this.empty;
  }

  place(lease: Lease<R>): void {
    const claim = lease.claim as Claim<R>;
    const connection = this.find(claim, lease.kind);
    if (connection) {
      connection.admit(lease);
      return;
    }
    const blank = this.adopt(claim);
    if (blank) {
      blank.admit(lease);
      blank.start();
      return;
    }
    this.waiting.add(claim.key, lease);
    this.serveWaiters();
    if (lease.state === 'waiting' && !(lease.place instanceof Connection))
      this.limitWait(lease, 'maxConnections');
  }

  limitWait(lease: Lease<R>, cap: 'maxConnections' | 'maxConcurrency'): void {
    lease.waitTimer ??= setTimeout(
      () => lease.refuse(this.waitError(cap, lease.tenant)),
      this.limits.acquireTimeout,
    );
  }

  started(): void {
    this.backoff.started();
    this.spareSchedule.reset();
    this.wantSpares();
  }

  freed(connection: Connection<R>): void {
    if (this.waiting.lines.size === 0) return;
    const line = this.waiting.lines.get(connection.key);
    const other = line && nextAfter(connection.lastTenant, line.leases);
    if (other) this.admitWaiter(line, other);
    if (line) this.admitLine(line);
    this.serveWaiters();
  }

  unlist(connection: Connection<R>): void {
    this.remove(connection);
    const { error, closeReason, openedAt } = connection;
    if (!error || REFUSALS.includes(error.code)) return;
    if (connection.key === SPARE) {
      this.backoff.lastError = error;
      this.spareSchedule.failed(connection);
    } else {
      this.backoff.failed(error, closeReason === 'start-failed', openedAt);
    }
  }

  closed(connection: Connection<R>): void {
    this.connections.delete(connection);
    this.shares.forget(connection);
    this.serveWaiters();
    this.wantSpares();
    this.checkEmpty();
  }

  private open(key: string, isBlank: boolean, open: (connection: Connection<R>) => R): Connection<R> {
    const connection = new Connection<R>(this.nextId(), key, isBlank, this, open);
    this.connections.add(connection);
    this.list(connection);
    return connection;
  }

  /** The blank connection that is reserved for `claim`, else the oldest spare. */
  private adopt(claim: Claim<R>): Connection<R> | undefined {
    const [blank] = this.listed.get(claim.reservation ?? SPARE) ?? this.listed.get(SPARE) ?? [];
    if (!blank) return undefined;
    if (blank.key === SPARE && !this.shares.hasRoom(claim.tenant, this.limits.maxConnections))
      return undefined;
    this.shares.charge(blank, claim.tenant);
    this.remove(blank);
    blank.assign(claim);
    this.list(blank);
    this.wantSpares();
    return blank;
  }

  private wantSpares(): void {
    if (this.spares && !this.draining) this.spareSchedule.arm();
  }

  private list(connection: Connection<R>): void {
    this.listed.set(connection.key, [...(this.listed.get(connection.key) ?? []), connection]);
  }

  private remove(connection: Connection<R>): void {
    const rest = this.listed.get(connection.key)?.filter((other) => other !== connection) ?? [];
    if (rest.length > 0) this.listed.set(connection.key, rest);
    else this.listed.delete(connection.key);
  }

  private defer(lease: Lease<R>): void {
    const { acquireTimeout } = this.limits;
    const message = `An operator has paused server "${this.name}", and did not resume it within acquireTimeout (${formatDuration(acquireTimeout)})`;
    this.deferred.add(lease);
    lease.place = { remove: () => this.deferred.delete(lease) };
    lease.waitTimer = setTimeout(
      () => lease.refuse(new MoorageError('ACQUIRE_TIMEOUT', message)),
      acquireTimeout,
    );
  }

  private find(claim: Claim<R>, kind: LeaseKind): Connection<R> | undefined {
    const candidates = this.listed.get(claim.key);
    if (!candidates) return undefined;
    const { preferred } = claim;
    if (preferred && candidates.includes(preferred) && claim.accepts(preferred, kind)) return preferred;
    return candidates.find((connection) => claim.accepts(connection, kind));
  }

  private admitLine(line: Line<R>): void {
    for (const lease of line.leases) this.admitWaiter(line, lease);
  }

  private admitWaiter(line: Line<R>, lease: Lease<R>): void {
    const connection = this.find(lease.claim as Claim<R>, lease.kind);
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
    const { remaining, startError } = this.backoff;
    if (remaining > 0 && startError) {
      for (const lease of [...line.leases]) lease.refuse(startError);
      return true;
    }
    if (this.connections.size >= this.limits.maxConnections) return false;
    if (remaining > 0) {
      this.backoffTimer ??= setTimeout(() => {
        this.backoffTimer = undefined;
        this.serveWaiters();
      }, remaining);
      return false;
    }
    const claim = this.shares.firstWithRoom(line, this.limits.maxConnections)?.claim;
    if (!claim) return true;
    const connection = this.open(line.key, claim.isBlank ?? false, (opened) => claim.open(opened));
    this.shares.charge(connection, claim.tenant);
    this.admitLine(line);
    this.waiting.sendToBack(line);
    connection.start();
    return true;
  }

  private makeRoom(): void {
    const { maxConnections } = this.limits;
    while (this.waiting.lines.size > 0) {
      const { places, atShare } = this.shares.demand(this.waiting.lines.values(), maxConnections);
      const all = [...this.connections];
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

  private nobodyWaits(): void {
    clearTimeout(this.backoffTimer);
    this.backoffTimer = undefined;
    this.wantSpares();
    this.checkEmpty();
  }

  private checkEmpty(): void {
    if (this.connections.size === 0 && this.waiting.lines.size === 0) this.onEmpty?.();
  }

  private closedError(): MoorageError {
    return new MoorageError('CLOSED', `Server "${this.name}" is shutting down and takes no new calls`);
  }

  private waitError(cap: 'maxConnections' | 'maxConcurrency', tenant: Tenant | undefined): MoorageError {
    const states = [...this.connections].map((connection) => connection.state);
    const held = [...new Set(states)].map((state) => `${states.filter((s) => s === state).length} ${state}`);
    const { maxConnections } = this.limits;
    let cause = 'keeps exiting, so its restarts are spaced out';
    if (cap === 'maxConcurrency' || this.connections.size >= maxConnections)
      cause = `is at ${cap} (${this.limits[cap]})`;
    else if (!this.shares.hasRoom(tenant, maxConnections))
      cause = `is at this principal's maxConnections (${tenant?.connectionsAllowed(maxConnections)})`;
    return new MoorageError(
      'ACQUIRE_TIMEOUT',
      `Server "${this.name}" ${cause}, and nothing came free within acquireTimeout ` +
        `(${formatDuration(this.limits.acquireTimeout)}). Connections: ${held.join(', ') || 'none'}.` +
        // Only the code: the text may hold the stderr of another client's process.
        (this.backoff.lastError ? ` Last error: ${this.backoff.lastError.code}.` : ''),
    );
  }
}
