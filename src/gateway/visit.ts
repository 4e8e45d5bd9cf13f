import type { IncomingMessage, ServerResponse } from 'node:http';
import { RPC_CODES } from '../errors.js';
import type { Endpoint } from '../routing/endpoint.js';
import type { Principal } from '../routing/key.js';
import type { Core } from '../session/core.js';
import type { Session } from '../session/session.js';
import { refuse } from './http/refusal.js';

/** One HTTP request that has passed the access checks, and what its URL names. */
export interface Visit {
  readonly req: IncomingMessage;
  readonly res: ServerResponse;
  readonly endpoint: Endpoint;
  /** Undefined for the operator. */
  readonly principal: Principal | undefined;
}

/** Opens a session, or refuses the request. */
export function openSession(
  core: Core,
  { res, endpoint, principal }: Visit,
  front: string,
): Session | undefined {
  if (!core.servers.isClosed) return core.openSession(endpoint, { principal, front });
  refuse(res, 503, 'Moorage is shutting down', {
    rpcCode: RPC_CODES.CLOSED,
    headers: { 'Retry-After': '1' },
  });
  return undefined;
}

/** Finds a session, or refuses the request. An id is no credential: another principal's names nothing. */
export function findSession(
  core: Core,
  { res, endpoint, principal }: Visit,
  id: string,
): Session | undefined {
  const session = core.sessions.get(id);
  if (session?.endpoint === endpoint && session.principal?.name === principal?.name) return session;
  refuse(res, 404, 'This session has ended or never existed. Send initialize to start a new one', {
    rpcCode: RPC_CODES.SESSION_ENDED,
  });
  return undefined;
}
