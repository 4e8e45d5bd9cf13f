import type { MoorageError } from '../errors.js';
import type { ListEntry } from '../list.js';
import type { Timer } from '../time.js';
import type { Connection, Resource } from './connection.js';

/**
 * | kind      | takes a turn under maxConcurrency | delays a drain | delays a retirement |
 * | --------- | --------------------------------- | -------------- | ------------------- |
 * | `call`    | yes                               | yes            | yes                 |
 * | `task`    | no                                | yes            | yes                 |
 * | `control` | no                                | yes            | yes                 |
 * | `pin`     | no                                | no             | yes                 |
 * | `session` | no                                | no             | no                  |
 *
 * Every kind keeps a connection from idling out.
 */
export type LeaseKind = 'call' | 'task' | 'control' | 'pin' | 'session';

/** Hears exactly one of `granted` and `refused`, unless it releases first. Either may come before `acquire` returns. */
export interface Holder<R extends Resource> {
  /** Names the holder in stats and warnings. */
  readonly label: string;
  granted(lease: Lease<R>, connection: Connection<R>): void;
  refused(error: MoorageError): void;
}

/** One of the parties among which a pool is shared out. */
export interface Tenant {
  connectionsAllowed(maxConnections: number): number;
}

/** Says which connections would do, and how to open one. */
export interface Claim<R extends Resource> {
  readonly key: string;
  /** Without one, the claim may have any number of connections. */
  readonly tenant?: Tenant | undefined;
  /** Tried before the others under the key. */
  readonly preferred: Connection<R> | undefined;
  /** The connection is only to be launched: a later claim adopts and starts it. */
  readonly isBlank?: boolean;
  /** The key of a blank connection that may be waiting for this claim. */
  readonly reservation?: string;
  /** Asked when a lease is placed, and again when it is granted after a wait. */
  accepts(connection: Connection<R>, kind: LeaseKind): boolean;
  open(connection: Connection<R>): R;
  /** In place of `open`, for a connection that was launched blank. */
  adopt(connection: Connection<R>): void;
}

/** Where a lease currently waits or is held. */
export interface LeasePlace<R extends Resource> {
  remove(lease: Lease<R>): void;
}

/** One holder's one-shot claim on a connection. */
export class Lease<R extends Resource> {
  state: 'waiting' | 'held' | 'over' = 'waiting';
  /** When it was asked for, on the `performance.now()` clock. */
  readonly since: number = performance.now();
  place: LeasePlace<R> | undefined;
  /** Its entry among its connection's leases. */
  entry: ListEntry<Lease<R>> | undefined;
  /** Runs while the lease waits because of a cap; never while it waits for a start. */
  waitTimer: Timer;
  /** Hears how long it waited. Set only if it was not granted at once. */
  onWaited: ((duration: number) => void) | undefined;

  constructor(
    readonly kind: LeaseKind,
    readonly holder: Holder<R>,
    /** Absent when only the one connection that it was taken on will do. */
    readonly claim: Claim<R> | undefined,
  ) {}

  get tenant(): Tenant | undefined {
    return this.claim?.tenant;
  }

  /** Whether a drain waits for it. */
  get isWork(): boolean {
    return this.kind !== 'pin' && this.kind !== 'session';
  }

  /** Gives the connection back, or gives up waiting for it. Later calls do nothing. */
  release(): void {
    const { place } = this;
    if (this.state === 'over') return;
    this.endWait();
    this.place = undefined;
    this.state = 'over';
    place?.remove(this);
  }

  refuse(error: MoorageError): void {
    if (this.state !== 'waiting') return;
    this.release();
    this.holder.refused(error);
  }

  endWait(): void {
    this.stopWaitTimer();
    this.onWaited?.(performance.now() - this.since);
    this.onWaited = undefined;
  }

  stopWaitTimer(): void {
    if (this.waitTimer === undefined) return;
    clearTimeout(this.waitTimer);
    this.waitTimer = undefined;
  }
}
