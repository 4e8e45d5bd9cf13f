import { MoorageError } from '../errors.js';
import type { CloseReason } from '../events.js';
import { atMost, formatDuration } from '../time.js';
import { Arbiter, type ArbiterOwner } from './arbiter.js';
import { Backoff } from './backoff.js';
import { Connection, type ConnectionOwner, type Limits, type Resource } from './connection.js';
import { Shares } from './fairness.js';
import { type Claim, type Holder, Lease, type LeaseKind, type Tenant } from './lease.js';
import { Listing } from './listing.js';
import { SPARE, type SpareOwner, SpareSchedule } from './spares.js';

/** A server that turns one client's handshake, era or login down has answered, not crashed. */
const REFUSALS: readonly string[] = ['SERVER_ERROR', 'WRONG_ERA', 'LOGIN_REQUIRED', 'LOGIN_FAILED'];

/** The connections of one server, and the placing of leases on them. Knows nothing of MCP or I/O. */
export class Pool<R extends Resource> implements ConnectionOwner<R>, ArbiterOwner<R>, SpareOwner {
  draining = false;
  isPaused = false;
  /** Every connection that is not yet closed. All of them count toward `maxConnections`. */
  readonly connections = new Set<Connection<R>>();
  readonly backoff = new Backoff();
  /** Hears how long each lease waited that was not granted at once. */
  onWaited: Lease<R>['onWaited'];

  private readonly listed = new Listing<R>();
  private readonly shares = new Shares<R>();
  private readonly arbiter: Arbiter<R> = new Arbiter(this, this.listed, this.shares);
  /** Leases that were asked for during a pause. */
  private readonly deferred = new Set<Lease<R>>();
  private readonly spareSchedule = new SpareSchedule(this);
  private spares: { readonly count: number; readonly open: (connection: Connection<R>) => R } | undefined;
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
    this.arbiter.offer(lease, reclaim);
  }

  /** Keeps `count` blank connections that any claim may adopt, as far as `maxConnections` leaves room. */
  keepSpares(count: number, open: (connection: Connection<R>) => R): void {
    this.spares = count > 0 ? { count, open } : undefined;
    this.wantSpares();
  }

  openSpares(): void {
    const { spares } = this;
    if (!spares || this.draining || this.isPaused || this.arbiter.hasWaiters) return;
    if (this.backoff.remaining > 0) {
      this.spareSchedule.arm();
      return;
    }
    const missing = spares.count - this.listed.under(SPARE).length;
    const room = this.limits.maxConnections - this.connections.size;
    for (let left = Math.min(missing, room); left > 0; left--) this.open(SPARE, true, spares.open).start();
  }

  /** Retires every connection, and lets waiters find their place afresh. */
  retireAll(reason: CloseReason): void {
    const waiters = this.arbiter.waiters();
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
    yield* this.arbiter.waiters();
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
    const connection = this.listed.find(claim, lease.kind);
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
    this.arbiter.add(claim.key, lease);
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
    this.arbiter.freed(connection);
  }

  unlist(connection: Connection<R>): void {
    this.listed.remove(connection);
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
    this.arbiter.closed(connection);
    this.wantSpares();
    this.checkEmpty();
  }

  nobodyWaits(): void {
    this.wantSpares();
    this.checkEmpty();
  }

  open(key: string, isBlank: boolean, open: (connection: Connection<R>) => R): Connection<R> {
    const connection = new Connection<R>(this.nextId(), key, isBlank, this, open);
    this.connections.add(connection);
    this.listed.add(connection);
    return connection;
  }

  /** The blank connection that is reserved for `claim`, else the oldest spare. */
  private adopt(claim: Claim<R>): Connection<R> | undefined {
    const blank = this.listed.under(claim.reservation ?? SPARE)[0] ?? this.listed.under(SPARE)[0];
    if (!blank) return undefined;
    if (blank.key === SPARE && !this.shares.hasRoom(claim.tenant, this.limits.maxConnections))
      return undefined;
    this.shares.charge(blank, claim.tenant);
    this.listed.remove(blank);
    blank.assign(claim);
    this.listed.add(blank);
    this.wantSpares();
    return blank;
  }

  private wantSpares(): void {
    if (this.spares && !this.draining) this.spareSchedule.arm();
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

  private checkEmpty(): void {
    if (this.connections.size === 0 && !this.arbiter.hasWaiters) this.onEmpty?.();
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
