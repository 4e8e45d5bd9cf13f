import type { ServerDefinition } from '../config/types.js';
import type { Handshake } from './handshake.js';

/** Whose route it is. With neither field, it carries the library's calls that name no scope. */
export interface Identity {
  readonly session?: string | undefined;
  readonly scope?: string | undefined;
}

/** Who a connection belongs to. Only `session` and `scope` connections can hold private state. */
export type Owner = 'everyone' | 'library' | `session:${string}` | `scope:${string}`;

export function ownerOf({ settings }: ServerDefinition, { session, scope }: Identity): Owner {
  if (settings.mode === 'shared') return 'everyone';
  if (scope !== undefined) return `scope:${scope}`;
  return session === undefined ? 'library' : `session:${session}`;
}

/**
 * Routes with equal keys may use the same connection. Each server has its own pool, and a changed
 * definition unlists all of it, so the key need not repeat the command or its credentials.
 */
export function connectionKey(owner: Owner, handshake: Handshake): string {
  return `${handshake.fingerprint} ${owner}`;
}
