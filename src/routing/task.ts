import type { Bytes } from '../message/bytes.js';
import type { JsonObject } from '../message/json.js';
import type { Audience } from './channel.js';
import type { Route } from './route.js';
import { type ServerConnection, type ServerLease, Work } from './work.js';

const FINISHED: readonly unknown[] = ['completed', 'failed', 'cancelled'];

/** Finished tasks whose owner is remembered, per route. */
const MAX_REMEMBERED = 10_000;

/**
 * A task on the server. It holds a lease while it runs and until its result is fetched, so that neither an
 * idle timer nor a retirement takes the connection away between two polls.
 */
export class Task extends Work {
  private lease: ServerLease | undefined;
  private stopFollowing: (() => void) | undefined;

  constructor(
    route: Route,
    readonly id: string,
    readonly connection: ServerConnection,
  ) {
    super(route);
  }

  get audience(): Audience {
    return this.route.audience;
  }

  /** `state` is the task as the server first reported it; `upstreamId` and `token` are those of its request. */
  begin(state: JsonObject, upstreamId: number, token: Bytes): void {
    const { route, connection } = this;
    route.tasks.get(this.id)?.forget();
    route.tasks.set(this.id, this);
    connection.resource.tasks.set(this.id, this);
    this.setRunning(true);
    if (token) {
      this.stopFollowing = connection.resource.followProgress(upstreamId, (progress) =>
        route.audience.notification(progress.withToken(token)),
      );
    }
    this.lease = connection.lease('task', this);
    const given = state.ttl ?? state.ttlMs;
    const ttl = typeof given === 'number' && given > 0 ? given : Infinity;
    route.server.deadlines.set(this, Math.min(ttl, route.server.settings.callTimeout));
    this.observe(state);
    const [oldest] = route.tasks.values();
    if (route.tasks.size > MAX_REMEMBERED && oldest && !oldest.lease) oldest.forget();
  }

  /** Takes note of a status that passed by. */
  observe(state: JsonObject): void {
    if (!this.isRunning || !FINISHED.includes(state.status)) return;
    this.setRunning(false);
    if (state.status === 'cancelled') {
      this.connection.resource.abandoned(this.route);
      this.release();
      return;
    }
    const running = this.lease;
    this.lease = this.connection.lease('control', this);
    running?.release();
    this.route.server.deadlines.set(this, this.route.server.settings.idleTimeout);
  }

  /** The result has been fetched, or no longer can be. */
  release(): void {
    const { lease } = this;
    this.setRunning(false);
    this.lease = undefined;
    this.stopFollowing?.();
    lease?.release();
  }

  /** Nobody will ask for the result. */
  abandon(): void {
    if (this.isRunning) {
      this.connection.resource.tell('tasks/cancel', { taskId: this.id }, this.route);
      this.connection.resource.abandoned(this.route);
    }
    this.release();
  }

  forget(): void {
    this.route.tasks.delete(this.id);
    this.connection.resource.tasks.delete(this.id);
    this.release();
    this.route.checkVacant();
  }

  expire(): void {
    this.abandon();
  }

  granted(): void {}

  refused(): void {}

  /** A task counts as a call while it runs. */
  private setRunning(isRunning: boolean): void {
    if (isRunning !== this.isRunning) this.route.usage?.addCalls(isRunning ? 1 : -1, 0);
    this.isRunning = isRunning;
  }
}
