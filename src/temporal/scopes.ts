import { randomUUID } from 'node:crypto';
import type { Context, Info } from '@temporalio/activity';
import type { Pool } from '../library/pool.js';
import type { Lease } from '../library/pool-lease.js';
import { oldestIn } from '../oldest.js';
import type { Attempt } from './attempt.js';
import type { Pin } from './contract.js';
import { workflowEnd } from './workflow-end.js';

/** Past this many scopes whose workflows were never seen to end, the one unused for longest is ended. */
const MAX_SCOPES = 100_000;
const MAX_LABEL_LENGTH = 200;
/** How long a workflow is watched for a connection that may have been starting for it. */
const ABANDONED_START_MS = 30_000;

/** A scope's stay on one connection. */
export interface Stay {
  readonly scope: string;
  /** Whether the connection took private state with it. */
  lostState: boolean;
}

/** The workflow's id is there for whoever reads logs and stats. */
export function scopeName({ workflowExecution }: Info, unique: string = randomUUID()): string {
  return `${workflowExecution?.workflowId.slice(0, MAX_LABEL_LENGTH) ?? 'activity'}/${unique}`;
}

/**
 * The scopes that one worker holds on one server. A workflow is watched only while its scope has a
 * connection, so `maxConnections` also bounds the requests to Temporal.
 */
export class Scopes {
  /** Unused for longest first. */
  private readonly open = new Set<string>();
  /** By connection id. */
  private readonly stays = new Map<number, Stay>();
  private readonly unsubscribe: () => void;

  constructor(
    private readonly pool: Pool,
    private readonly server: string,
  ) {
    this.unsubscribe = pool.subscribe((event) => {
      if (event.server !== server) return;
      if (event.type === 'connection.closed') this.stays.delete(event.connection);
      const stay = event.type === 'state.lost' && this.stays.get(event.connection);
      if (stay) stay.lostState = true;
    });
  }

  get onStateLoss(): Pin['onStateLoss'] {
    return this.pool.stats().servers[this.server]?.onStateLoss ?? 'error';
  }

  has(scope: string): boolean {
    return this.open.has(scope);
  }

  /** Opens the scope, or marks it as just used. */
  add(scope: string): void {
    this.open.delete(scope);
    this.open.add(scope);
    if (this.open.size > MAX_SCOPES) this.end(oldestIn(this.open));
  }

  /** Holds the scope's connection, and sees to it that the scope ends with the attempt's workflow. */
  async acquire(
    scope: string,
    { context, signal }: Attempt,
  ): Promise<{ lease: Lease; stay: Stay | undefined }> {
    let lease: Lease;
    try {
      lease = await this.pool.acquire(this.server, { scope, signal });
    } catch (error) {
      // The pool finishes a start that its caller gave up on.
      const until = Date.now() + ABANDONED_START_MS;
      if (signal.aborted) this.watch(scope, context, () => this.has(scope) && Date.now() < until);
      throw error;
    }
    const id = this.connectionOf(scope);
    if (id === undefined) return { lease, stay: undefined };
    if (!this.stays.has(id)) {
      this.stays.set(id, { scope, lostState: false });
      this.watch(scope, context, () => this.stays.has(id));
    }
    return { lease, stay: this.stays.get(id) };
  }

  end(scope: string): void {
    this.open.delete(scope);
    // Not by server: a reload may have removed it, and no other server has a scope of this name.
    this.pool.releaseScope(scope);
  }

  /** Scopes without a connection hold nothing worth releasing. */
  close(): void {
    this.unsubscribe();
    for (const { scope } of this.stays.values()) this.end(scope);
    this.stays.clear();
    this.open.clear();
  }

  private watch(scope: string, context: Context, isWanted: () => boolean): void {
    if (context.info.inWorkflow)
      void workflowEnd(context, isWanted).then((ended) => ended && this.end(scope));
  }

  private connectionOf(scope: string): number | undefined {
    const connections = this.pool.stats().servers[this.server]?.connections;
    return connections?.findLast(({ leases }) => leases.some(({ holder }) => holder.endsWith(scope)))?.id;
  }
}
