import type { IncomingMessage, ServerResponse } from 'node:http';
import { RPC_CODES } from '../errors.js';
import type { Endpoint } from '../routing/endpoint.js';
import type { Core } from '../session/core.js';
import type { Session, SessionOrigin } from '../session/session.js';
import type { Credential } from './auth/credential.js';
import { claimSession, SessionOwner } from './auth/session-owner.js';
import { refuse } from './http/refusal.js';
import type { Account } from './limits/account.js';

/** One HTTP request that has passed the access checks. */
export interface Visitor {
  readonly req: IncomingMessage;
  readonly res: ServerResponse;
  /** Undefined for the operator. */
  readonly principal: Credential | undefined;
  readonly account: Account;
}

/** A visitor, and what its URL names. */
export interface Visit extends Visitor {
  readonly endpoint: Endpoint;
}

/** Makes a session the visitor's. */
export function ownership({ principal, account }: Visitor): Pick<SessionOrigin, 'principal' | 'usage'> {
  return { principal: principal && new SessionOwner(principal), usage: account };
}

/** Opens a session, or refuses the request. */
export function openSession(core: Core, visit: Visit, front: string): Session | undefined {
  if (!core.servers.isClosed) return core.openSession(visit.endpoint, { ...ownership(visit), front });
  refuse(visit.res, 503, 'Moorage is shutting down', {
    rpcCode: RPC_CODES.CLOSED,
    headers: { 'Retry-After': '1' },
  });
  return undefined;
}

/** Finds a session, or refuses the request. An id is no credential: another principal's, or another front's, names nothing. */
export function findSession(
  core: Core,
  { res, endpoint, principal }: Visit,
  front: string,
  id: string,
): Session | undefined {
  const session = core.sessions.get(id);
  if (session?.endpoint === endpoint && session.front === front && claimSession(session, principal))
    return session;
  refuse(res, 404, 'This session has ended or never existed. Send initialize to start a new one', {
    rpcCode: RPC_CODES.SESSION_ENDED,
  });
  return undefined;
}
