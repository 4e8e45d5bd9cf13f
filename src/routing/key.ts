import type { ServerDefinition } from '../config/types.js';
import type { Handshake } from './handshake.js';

/** Who authenticated. A missing test allows everything. */
export interface Principal {
  /** The same for every request of one user or program. */
  readonly name: string;
  readonly allowsServer?: ((server: string) => boolean) | undefined;
  readonly allowsTool?: ((server: string, tool: string) => boolean) | undefined;
}

/** Whose route it is. With no field at all, it carries the library's calls that name no scope. */
export interface Identity {
  readonly session?: string | undefined;
  readonly scope?: string | undefined;
  /** Undefined for the operator, and for the program that holds a pool. */
  readonly principal?: Principal | undefined;
  /** It carries modern requests that came without a session. */
  readonly isSessionless?: boolean | undefined;
}

/** Who a connection belongs to. Only `session` and `scope` connections can hold private state. */
export type Owner = 'everyone' | 'library' | `principal:${string}` | `session:${string}` | `scope:${string}`;

/** Two principals may pick the same name for a scope. */
export function scopeOwner(scope: string, principal?: Principal): Owner {
  return `scope:${JSON.stringify([principal?.name, scope])}`;
}

export function ownerOf({ settings }: ServerDefinition, identity: Identity): Owner {
  const { session, scope, principal } = identity;
  if (settings.mode === 'shared') return 'everyone';
  if (settings.mode === 'isolated') {
    if (scope !== undefined) return scopeOwner(scope, principal);
    if (session !== undefined) return `session:${session}`;
    if (!identity.isSessionless) return 'library';
  }
  return `principal:${principal?.name ?? ''}`;
}

/** Whether the owner's connections serve clients that must not hear each other's messages. */
export function isShared(owner: Owner): boolean {
  return owner === 'everyone' || owner.startsWith('principal:');
}

/**
 * Routes with equal keys may use the same connection. Each server has its own pool, and a changed
 * definition unlists all of it, so the key need not repeat the command or its credentials.
 */
export function connectionKey(owner: Owner, handshake: Handshake): string {
  return `${handshake.fingerprint} ${owner}`;
}
