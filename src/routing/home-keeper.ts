import type { MoorageError } from '../errors.js';
import type { CloseReason } from '../events.js';
import { warning } from '../message/build.js';
import type { Message } from '../message/message.js';
import { housekeepingTimer, type Timer } from '../time.js';
import type { Route } from './route.js';
import { bystander, type ServerConnection, type ServerLease } from './work.js';

const RESUBSCRIBE_RETRY_MS = 5000;
/** Notifications that may wait for a connection. */
const MAX_WAITING_VISITS = 100;

/** Keeps a route's home: the connection that carries its subscriptions, and whose broadcasts reach it. */
export class HomeKeeper {
  home: ServerConnection | undefined;
  /** Whether the route has had a home before, and lost it. */
  hasLeft = false;
  readonly subscriptions = new Set<string>();

  private lease: ServerLease | undefined;
  private reclaim: (() => void) | undefined;
  private retryTimer: Timer;
  /** Leases of the route's own that may still be waiting for a connection. */
  private visits: ServerLease[] = [];
  /** Listens that want the route's broadcasts. */
  private watchers = 0;

  constructor(private readonly route: Route) {}

  get isListening(): boolean {
    return this.subscriptions.size > 0 || this.watchers > 0;
  }

  /** Makes `connection` home unless there is one, and returns the home. A retired connection makes no home. */
  settleOn(connection: ServerConnection): ServerConnection {
    if (this.home) return this.home;
    if (connection.closeReason !== undefined || !this.route.isActive) return connection;
    this.home = connection;
    connection.resource.members.join(this.route);
    this.holdIfNeeded();
    return connection;
  }

  /** The home no longer serves the route. Calls that run there carry on. */
  displaced(reason: CloseReason): void {
    this.leave();
    if (!this.isListening || !this.route.isActive) this.route.checkVacant();
    else this.retryIn(reason === 'start-failed' ? RESUBSCRIBE_RETRY_MS : 0);
  }

  leave(): void {
    const { home } = this;
    this.home = undefined;
    this.hasLeft ||= home !== undefined;
    home?.resource.members.leave(this.route);
    this.holdIfNeeded();
  }

  /** Stops looking for a home. */
  giveUp(): void {
    this.reclaim = undefined;
    clearTimeout(this.retryTimer);
    for (const lease of this.visits.splice(0)) lease.release();
  }

  offer(reclaim: (() => void) | undefined): void {
    const { route, lease } = this;
    this.reclaim = reclaim;
    if (lease && this.home?.resource.belongsTo(route)) route.server.pool.offer(lease, reclaim);
  }

  subscribe(uri: string): void {
    this.subscriptions.add(uri);
    this.home?.resource.members.subscribers.add(uri, this.route);
    this.holdIfNeeded();
  }

  /** True if nobody else on the home connection is subscribed, so that the server should be told. */
  unsubscribe(uri: string): boolean {
    this.subscriptions.delete(uri);
    const last = this.home?.resource.members.subscribers.remove(uri, this.route) ?? true;
    this.holdIfNeeded();
    return last;
  }

  /** Keeps a home, as a subscription does, so that list changes arrive. */
  watch(on: boolean): void {
    this.watchers += on ? 1 : -1;
    this.holdIfNeeded();
    this.route.checkVacant();
  }

  /** Passes a client's notification on, finding a home for it if there is none. */
  post(notification: Message): void {
    const dropped = (why: string): void => this.warn(`A notification was not passed on: ${why}`);
    if (this.visits.length >= MAX_WAITING_VISITS && this.visits[0]?.state === 'waiting') {
      dropped(`${MAX_WAITING_VISITS} are already waiting for the server`);
    } else {
      this.visit(
        (connection) => connection.resource.post(notification),
        (error) => dropped(error.code),
      );
    }
  }

  /** A subscriber may never send another request, so it cannot be left to one to find a new home. */
  restore(): void {
    if (this.home || !this.isListening || !this.route.isActive) return;
    this.visit(
      () => {},
      (error) => {
        this.warn(`Resource updates are paused (${error.code}); Moorage keeps trying`);
        this.retryIn(RESUBSCRIBE_RETRY_MS);
      },
    );
  }

  /** A session holds its own connection however quiet it is; anyone holds one for a subscription. */
  private holdIfNeeded(): void {
    const { route, lease: held } = this;
    const needed = this.home && (this.isListening || (route.isSession && !route.isShared));
    if (needed && !held) {
      this.lease = this.home?.lease('session', bystander(route.label));
      if (this.reclaim) this.offer(this.reclaim);
    } else if (!needed && held) {
      this.lease = undefined;
      route.server.pool.offer(held, undefined);
      held.release();
    }
  }

  /** Holds a connection just long enough to settle on it and run `use`. */
  private visit(use: (connection: ServerConnection) => void, failed: (error: MoorageError) => void): void {
    const { route } = this;
    this.visits = this.visits.filter((lease) => lease.state === 'waiting');
    const visit = route.server.pool.acquire(route, 'control', {
      label: route.label,
      granted: (lease, connection) => {
        if (route.isActive) use(this.settleOn(connection));
        lease.release();
      },
      refused: failed,
    });
    if (visit.state === 'waiting') this.visits.push(visit);
  }

  private retryIn(delay: number): void {
    clearTimeout(this.retryTimer);
    if (!this.route.server.pool.draining) this.retryTimer = housekeepingTimer(delay, () => this.restore());
  }

  private warn(text: string): void {
    this.route.audience.notification(warning(text));
  }
}
