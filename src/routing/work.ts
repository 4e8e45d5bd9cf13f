import type { Connection } from '../pool/connection.js';
import type { Holder, Lease } from '../pool/lease.js';
import type { Audience } from './channel.js';
import type { Route } from './route.js';
import type { Switchboard } from './switchboard.js';

export type ServerConnection = Connection<Switchboard>;
export type ServerLease = Lease<Switchboard>;

/** A call or a task: a holder that the server is working for. */
export abstract class Work implements Holder<Switchboard> {
  /** On the `performance.now()` clock. */
  deadline = Infinity;
  /** Whether the server may be sending messages because of this work right now. */
  isRunning = false;

  constructor(readonly route: Route) {}

  get label(): string {
    return this.route.label;
  }

  /** Where the messages that this work causes should go. */
  abstract get audience(): Audience;
  abstract granted(lease: ServerLease, connection: ServerConnection): void;
  abstract refused(error: Error): void;
  /** The deadline has passed. */
  abstract expire(): void;
}

export function workOf(lease: ServerLease): Work | undefined {
  return lease.holder instanceof Work ? lease.holder : undefined;
}

/** A holder that only keeps a connection open. */
export function bystander(label: string): Holder<Switchboard> {
  return { label, granted: () => {}, refused: () => {} };
}
