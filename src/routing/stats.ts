import type { CloseReason } from '../events.js';
import type { ConnectionState } from '../pool/connection.js';
import type { LeaseKind } from '../pool/lease.js';
import type { Server } from './server.js';
import type { ServerConnection } from './work.js';

export interface ConnectionStats {
  readonly id: number;
  readonly state: ConnectionState;
  /** Why it takes no new calls, if it is retired or closing. */
  readonly retired: CloseReason | undefined;
  readonly pid: number | undefined;
  /** Started, and not yet initialized: a spare if it is idle, else waiting for its session's handshake. */
  readonly isBlank: boolean;
  readonly hasPrivateState: boolean;
  readonly leases: readonly { readonly kind: LeaseKind; readonly holder: string }[];
}

export interface ServerStats {
  readonly mode: string;
  readonly onStateLoss: 'error' | 'continue';
  readonly connections: readonly ConnectionStats[];
  /** Leases that are held. */
  readonly leases: number;
  /** Leases that wait for a start, a place or a turn. */
  readonly waiting: number;
  /** Calls in flight. */
  readonly calls: number;
  /** The latest death or failed start. */
  readonly lastError: { readonly code: string; readonly message: string } | undefined;
}

export interface Stats {
  readonly servers: Readonly<Record<string, ServerStats>>;
  readonly sessions: { readonly live: number; readonly dormant: number };
}

function connectionStats(connection: ServerConnection): ConnectionStats {
  const { id, state, closeReason, resource, work, holds } = connection;
  const held = [...work, ...holds].filter((lease) => lease.state === 'held');
  const leases = held.map(({ kind, holder }) => ({ kind, holder: holder.label }));
  return {
    id,
    state,
    retired: closeReason,
    pid: resource.pid,
    isBlank: connection.isBlank,
    hasPrivateState: resource.hasPrivateState,
    leases,
  };
}

export function serverStats({ pool, settings }: Server): ServerStats {
  const leases = [...pool.leases()];
  const held = leases.filter((lease) => lease.state === 'held');
  const { lastError } = pool.backoff;
  return {
    mode: settings.mode,
    onStateLoss: settings.onStateLoss,
    connections: [...pool.connections].map(connectionStats),
    leases: held.length,
    waiting: leases.length - held.length,
    calls: held.filter((lease) => lease.kind === 'call').length,
    lastError: lastError && { code: lastError.code, message: lastError.message },
  };
}
