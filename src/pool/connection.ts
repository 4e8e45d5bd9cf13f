import { MoorageError } from '../errors.js';
import { CLOSE_REASONS, type CloseReason } from '../events.js';
import { List } from '../list.js';
import { housekeepingTimer, type Timer } from '../time.js';
import { nextAfter } from './fairness.js';
import { type Claim, type Holder, Lease, type LeaseKind, type LeasePlace, type Tenant } from './lease.js';
import { Timeline } from './timeline.js';

export type ConnectionState = 'starting' | 'busy' | 'idle' | 'closing' | 'closed';

/** What a connection is a connection to. */
export interface Resource {
  readonly hasPrivateState: boolean;
  /** The part of a start that needs no client. Only a blank connection has it done ahead; a failure closes it later. */
  launch(): void;
  /** Rejects with a MoorageError. Called once. */
  start(): Promise<void>;
  /** Whether anyone holds the connection; only then may it keep the process alive. */
  setBusy(busy: boolean): void;
  /** Called once, when the connection stops taking new holders. */
  unlisted(reason: CloseReason, error: MoorageError | undefined): void;
  /** Called once, after `unlisted`. Fails whatever still runs, and never rejects. */
  close(reason: CloseReason, error: MoorageError | undefined): Promise<void>;
}

export interface Limits {
  readonly idleTimeout: number;
  readonly acquireTimeout: number;
  readonly maxLifetime: number;
  readonly maxConnections: number;
  readonly maxConcurrency: number;
}

/** The pool, as its connections see it. */
export interface ConnectionOwner<R extends Resource> {
  readonly limits: Limits;
  readonly draining: boolean;
  place(lease: Lease<R>): void;
  limitWait(lease: Lease<R>, cap: 'maxConnections' | 'maxConcurrency'): void;
  started(connection: Connection<R>): void;
  /** The connection runs no call, so it may suit a waiter or make room for one. */
  freed(connection: Connection<R>): void;
  unlist(connection: Connection<R>): void;
  closed(connection: Connection<R>): void;
}

/**
 * One connection's life, `starting → busy ⇄ idle → closing → closed`, and the leases on it.
 * A blank one, launched with nothing said to it yet, goes back to `starting` when it is adopted.
 */
export class Connection<R extends Resource> implements LeasePlace<R> {
  state: ConnectionState = 'starting';
  /** Set once the connection is retired or closing: it is no longer listed, and takes no new holders. */
  closeReason: CloseReason | undefined;
  error: MoorageError | undefined;
  readonly openedAt = performance.now();
  idleSince = 0;
  /** Whose call had the latest turn. */
  lastTenant: Tenant | undefined;
  readonly timeline = new Timeline();
  /** Leases of kind `call`, `task` and `control`, granted or not. */
  readonly work = new List<Lease<R>>();
  /** Leases of kind `pin` and `session`. */
  readonly holds = new List<Lease<R>>();
  readonly resource: R;

  /** Leases that wait here for the start or for a turn, oldest first. */
  private readonly queue = new Set<Lease<R>>();
  private runningCalls = 0;
  private granting = false;
  private isLaunched = false;
  private idleTimer: Timer;
  private lifetimeTimer: Timer;

  constructor(
    readonly id: number,
    public key: string,
    public isBlank: boolean,
    private readonly owner: ConnectionOwner<R>,
    open: (connection: Connection<R>) => R,
  ) {
    this.resource = open(this);
  }

  get isOpen(): boolean {
    return this.state !== 'closing' && this.state !== 'closed';
  }

  /** The pool owns the start: it goes on even if every caller gives up. */
  start(): void {
    if (this.isBlank) {
      if (!this.isLaunched) this.resource.launch();
      this.isLaunched = true;
      this.ready();
    } else {
      this.resource.start().then(
        () => this.ready(),
        (error: MoorageError) => this.close('start-failed', error),
      );
    }
  }

  /** Gives a blank connection to `claim`. It must then be started again. */
  assign(claim: Claim<R>): void {
    this.key = claim.key;
    this.isBlank = claim.isBlank ?? false;
    this.move('starting');
    claim.adopt(this);
  }

  /** A lease on this very connection, even if it is retired: for work that continues earlier work. */
  lease(kind: LeaseKind, holder: Holder<R>): Lease<R> {
    const lease = new Lease(kind, holder, undefined);
    if (this.isOpen) this.admit(lease);
    else lease.refuse(this.refusal());
    return lease;
  }

  admit(lease: Lease<R>): void {
    lease.place = this;
    lease.entry = this.listFor(lease).add(lease);
    if (this.state === 'starting') {
      lease.stopWaitTimer();
      this.queue.add(lease);
      return;
    }
    if (this.state === 'idle') this.move('busy');
    if (lease.kind === 'call' && (this.queue.size > 0 || !this.hasFreeTurn())) {
      this.queue.add(lease);
      this.owner.limitWait(lease, 'maxConcurrency');
    } else {
      this.grant(lease);
    }
  }

  remove(lease: Lease<R>): void {
    this.listFor(lease).remove(lease.entry);
    const wasQueued = this.queue.size > 0 && this.queue.delete(lease);
    if (lease.kind === 'call' && !wasQueued) {
      this.runningCalls--;
      if (this.queue.size > 0) this.grantQueued();
    }
    this.settle();
  }

  /** No new calls; closes when the running calls and tasks have ended. */
  retire(reason: CloseReason): void {
    if (this.closeReason !== undefined) return;
    this.timeline.add('retired');
    this.unlist(reason, undefined);
    // After a release the key names a fresh scope, which must not get the calls that were meant for this one.
    if (reason !== 'released')
      for (const lease of [...this.queue]) if (lease.claim) this.placeElsewhere(lease);
    this.settle();
  }

  /** Closes now, whatever runs. Housekeeping uses `retire`. */
  close(reason: CloseReason, error?: MoorageError): void {
    if (!this.isOpen) return;
    const failedToStart = this.state === 'starting' && error !== undefined;
    this.move('closing');
    clearTimeout(this.lifetimeTimer);
    this.error = error;
    if (this.closeReason === undefined) this.unlist(reason, error);
    else if (error) this.closeReason = reason;
    void this.resource.close(reason, error).then(() => {
      this.move('closed');
      this.owner.closed(this);
    });
    for (const lease of [...this.queue]) {
      if (failedToStart) lease.refuse(error);
      else if (lease.claim) this.placeElsewhere(lease);
      else lease.refuse(this.refusal());
    }
    for (const lease of [...this.work, ...this.holds]) lease.release();
  }

  /** Moves to the state that the leases call for. */
  settle(): void {
    if (!this.isOpen) return;
    if (this.work.size > 0) {
      if (this.state === 'busy' && this.runningCalls === 0) this.owner.freed(this);
    } else if (this.owner.draining) this.close(this.closeReason ?? 'shutdown');
    else if (this.closeReason !== undefined) {
      if (![...this.holds].some((lease) => lease.kind === 'pin')) this.close(this.closeReason);
    } else if (this.state !== 'starting') {
      if (this.state === 'busy' && this.holds.size === 0) this.move('idle');
      this.owner.freed(this);
    }
  }

  private ready(): void {
    if (this.state !== 'starting') return;
    this.move('busy');
    clearTimeout(this.lifetimeTimer);
    this.lifetimeTimer = housekeepingTimer(this.owner.limits.maxLifetime, () => this.retire('lifetime'));
    if (!this.isBlank) this.owner.started(this);
    this.grantQueued();
    this.settle();
  }

  /** The only place where the state changes. Only `idle` holds the idle timer. */
  private move(state: ConnectionState): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = undefined;
    this.state = state;
    this.timeline.add(state);
    if (state === 'idle') {
      this.idleSince = performance.now();
      if (!this.isBlank)
        this.idleTimer = housekeepingTimer(this.owner.limits.idleTimeout, () => this.retire('idle'));
    }
    if (state === 'idle' || state === 'busy') this.resource.setBusy(state === 'busy' && !this.isBlank);
  }

  private unlist(reason: CloseReason, error: MoorageError | undefined): void {
    this.closeReason = reason;
    this.owner.unlist(this);
    this.resource.unlisted(reason, error);
  }

  private listFor(lease: Lease<R>): List<Lease<R>> {
    return lease.isWork ? this.work : this.holds;
  }

  private hasFreeTurn(): boolean {
    return this.runningCalls < this.owner.limits.maxConcurrency;
  }

  private grant(lease: Lease<R>): void {
    lease.endWait();
    lease.state = 'held';
    if (lease.kind === 'call') {
      this.runningCalls++;
      this.lastTenant = lease.tenant;
    }
    lease.holder.granted(lease, this);
  }

  private grantQueued(): void {
    // A holder may release from within `granted`; the loop below then carries on instead of recursing.
    if (this.granting) return;
    this.granting = true;
    const other = this.isOpen && this.hasFreeTurn() && nextAfter(this.lastTenant, this.queue);
    if (other) this.grantWaiter(other);
    do this.grantInOrder();
    while (this.isOpen && this.queue.size > 0 && this.hasFreeTurn());
    this.granting = false;
  }

  /** One pass over the queue. No call passes an earlier one, even if a turn comes free on the way. */
  private grantInOrder(): void {
    let blocked = false;
    for (const lease of this.queue) {
      if (!this.isOpen) break;
      if (lease.kind === 'call' && (blocked || !this.hasFreeTurn())) {
        blocked = true;
        // Those behind a waiter that already has its timer have theirs too.
        if (lease.waitTimer !== undefined) break;
        this.owner.limitWait(lease, 'maxConcurrency');
      } else {
        this.grantWaiter(lease);
      }
    }
  }

  private grantWaiter(lease: Lease<R>): void {
    if (lease.claim && !lease.claim.accepts(this, lease.kind)) {
      this.placeElsewhere(lease);
    } else {
      this.queue.delete(lease);
      this.grant(lease);
    }
  }

  private placeElsewhere(lease: Lease<R>): void {
    if (!this.queue.delete(lease)) return;
    this.listFor(lease).remove(lease.entry);
    lease.place = undefined;
    this.owner.place(lease);
  }

  /** Why a lease that needs this very connection cannot have it. */
  private refusal(): MoorageError {
    const why = this.error?.message ?? CLOSE_REASONS[this.closeReason ?? 'shutdown'];
    return new MoorageError(this.error ? 'SERVER_EXITED' : 'CLOSED', `The connection is closed: ${why}`);
  }
}
