import type { MoorageError } from '../errors.js';
import type { Claim, Tenant } from '../pool/lease.js';
import type { ProcessWatcher } from './channel.js';
import type { Owner } from './key.js';
import type { Server } from './server.js';
import { Switchboard } from './switchboard.js';
import type { ServerConnection, ServerLease } from './work.js';

/** The key under which a process waits for its owner's handshake. */
export function reservationOf(owner: Owner): string {
  return `reserved ${owner}`;
}

/** A session's hold on the process that was started for it ahead of its handshake, and its ear on all its own. */
export class Prestart implements Claim<Switchboard> {
  readonly isBlank = true;
  readonly preferred = undefined;
  readonly key: string;
  private lease: ServerLease | undefined;
  private connection: ServerConnection | undefined;

  constructor(
    private readonly server: Server,
    private readonly owner: Owner,
    readonly watcher: ProcessWatcher,
    readonly tenant: Tenant | undefined,
  ) {
    this.key = reservationOf(owner);
  }

  start(label: string): void {
    const { server } = this;
    server.prestarts.set(this.owner, this);
    if (server.definition.target.type !== 'stdio') return;
    this.lease = server.pool.acquire(this, 'session', {
      label,
      granted: (_lease, connection) => {
        this.connection = connection;
      },
      refused: (error: MoorageError) => queueMicrotask(() => this.watcher.ended(error)),
    });
  }

  accepts(): boolean {
    return true;
  }

  open(connection: ServerConnection): Switchboard {
    const board = new Switchboard(connection, this.server);
    board.reserve(this.owner);
    return board;
  }

  adopt({ resource }: ServerConnection): void {
    resource.reserve(this.owner);
  }

  /** The handshake is on its way. If there is no process yet, it will wait for one itself. */
  stopWaiting(): void {
    if (this.lease?.state === 'waiting') this.lease.release();
  }

  /** The session's handshake has the process now. */
  handOver(): void {
    this.offer(undefined);
    this.lease?.release();
    this.lease = this.connection = undefined;
  }

  offer(reclaim: (() => void) | undefined): void {
    if (this.lease) this.server.pool.offer(this.lease, reclaim);
  }

  /** Stops the process, unless the handshake has it. */
  letGo(reason: 'session-ended' | 'session-expired'): void {
    this.connection?.retire(reason);
    this.handOver();
  }

  close(): void {
    this.server.prestarts.delete(this.owner);
    this.letGo('session-ended');
  }
}
