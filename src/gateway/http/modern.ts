import type { IncomingMessage } from 'node:http';
import { RPC_CODES } from '../../errors.js';
import { rpcError } from '../../message/build.js';
import { isModern, MODERN_VERSION } from '../../message/era.js';
import { standardMismatch } from '../../message/headers.js';
import type { Message } from '../../message/message.js';
import { rpcErrorOf } from '../../message/read.js';
import {
  HEADER_MISMATCH,
  METHOD_NOT_FOUND,
  MISSING_CAPABILITY,
  UNSUPPORTED_VERSION,
} from '../../message/rpc-codes.js';
import { malformed } from '../../routing/modern/request.js';
import { LoneRequest, type LoneResponder, type Standing } from '../../session/lone-request.js';
import { admit } from '../limits/admission.js';
import type { Replicas } from '../replicas.js';
import type { Visit } from '../visit.js';
import { accepted } from './accepted.js';
import type { OpenResponses } from './open-responses.js';
import { refuse } from './refusal.js';
import { acceptsStream, HttpResponder } from './responder.js';

const MAX_SCOPE_LENGTH = 256;

const STATUSES = new Map<number, number>([
  [HEADER_MISMATCH, 400],
  [MISSING_CAPABILITY, 400],
  [UNSUPPORTED_VERSION, 400],
  [METHOD_NOT_FOUND, 404],
  // As a legacy server would answer, so that a dual-era client falls back to `initialize`.
  [RPC_CODES.SESSION_REQUIRED, 400],
]);

class ModernResponder extends HttpResponder implements LoneResponder {
  replyWith(response: Message, status = 200): void {
    this.replyJson(
      response.kind === 'error' ? (STATUSES.get(rpcErrorOf(response).code) ?? status) : status,
      response.wire,
    );
  }
}

export function claimsModern({ headers }: IncomingMessage): boolean {
  return ((headers['mcp-protocol-version'] as string | undefined) ?? '') >= MODERN_VERSION;
}

/** A request whose header alone claims the modern era is a modern one that lacks its `_meta`. */
export function isModernPost(req: IncomingMessage, message: Message): boolean {
  if (message.isResponse) return false;
  return (
    isModern(message) ||
    (req.headers['mcp-session-id'] === undefined && message.method !== 'initialize' && claimsModern(req))
  );
}

/** Streamable HTTP for clients of the modern era: each POST is all there is. */
export function postModern(
  visit: Visit,
  message: Message,
  responses: OpenResponses,
  replicas: Replicas | undefined,
): void {
  const { req, res } = visit;
  const { headers } = req;
  const scope = headers['moorage-scope'] as string | undefined;
  if (scope === '' || (scope?.length ?? 0) > MAX_SCOPE_LENGTH) {
    refuse(res, 400, `Moorage-Scope must hold 1 to ${MAX_SCOPE_LENGTH} characters`);
    return;
  }
  if (message.kind !== 'request') {
    accepted(res);
    return;
  }
  if (replicas)
    replicas.modern(visit, message, (standing) => serve(visit, message, responses, scope, standing));
  else serve(visit, message, responses, scope, undefined);
}

function serve(
  visit: Visit,
  message: Message,
  responses: OpenResponses,
  scope: string | undefined,
  standing: Standing | undefined,
): void {
  const { req, res, endpoint, principal, account } = visit;
  const { headers } = req;
  if (!admit(visit, [message], false)) return;
  const pass = message.method === 'subscriptions/listen' ? principal : undefined;
  const responder = new ModernResponder(res, responses, {
    era: 'modern',
    canStream: acceptsStream(req),
    pass,
    usage: account,
  });
  const mismatch = isModern(message) && standardMismatch(headers, message);
  const error = mismatch ? rpcError({ code: HEADER_MISMATCH, message: mismatch }) : malformed(message);
  if (error) {
    responder.replyWith(error.withId(message.id), 400);
    return;
  }
  const request = new LoneRequest(endpoint, message, responder, headers, account);
  responder.await(request);
  request.send({ principal, scope }, standing);
}
