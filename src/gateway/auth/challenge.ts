// How a client learns where to log in: RFC 9728 metadata, and the RFC 6750 challenges that point to it.

import type { ServerResponse } from 'node:http';
import type { TeamSettings } from '../../config/team.js';
import { RPC_CODES } from '../../errors.js';
import { refuse } from '../http/refusal.js';
import type { Denial } from './policy.js';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** A path comes from the client. With any other character it cannot stand in a header's quotes. */
const PLAIN_PATH = /^[\w/%.~!$&'()*+,;=:@-]*$/;

/** An endpoint is a resource of its own, unless the whole gateway was given as the audience. */
function resourceOf({ publicUrl, oidc }: TeamSettings, endpointPath: string): string {
  const audience = oidc?.audience;
  return audience !== undefined && audience.replace(/\/$/, '') === publicUrl
    ? audience
    : publicUrl + endpointPath;
}

/** It is the same whether or not a server of that name exists. */
export function serveMetadata(res: ServerResponse, settings: TeamSettings, endpointPath: string): void {
  const { oidc } = settings;
  if (!oidc) {
    refuse(res, 404, 'This gateway has no login. Ask its operator for a token');
    return;
  }
  const metadata = {
    resource: resourceOf(settings, endpointPath),
    authorization_servers: [oidc.issuer],
    scopes_supported: oidc.scopes,
    bearer_methods_supported: ['header'],
    resource_name: 'Moorage',
  };
  res.writeHead(200, { 'Content-Type': 'application/json', 'Cache-Control': 'no-cache' });
  res.end(JSON.stringify(metadata));
}

function challengeFor({ publicUrl, oidc }: TeamSettings, endpointPath: string, error?: string): string {
  const path = PLAIN_PATH.test(endpointPath) ? endpointPath : '';
  const parameters = Object.entries({
    error,
    resource_metadata: oidc && publicUrl + METADATA_PATH + path,
    scope: oidc?.scopes?.join(' '),
  }).flatMap(([key, value]) => (value ? `${key}="${value}"` : []));
  return `Bearer ${parameters.join(', ')}`.trim();
}

function adviceFor({ oidc, tokens }: TeamSettings): string {
  if (oidc) return `Log in at ${oidc.issuer}, and send "Authorization: Bearer TOKEN"`;
  const source = tokens ? 'the operator of this gateway gives one out' : '"moorage token" prints it';
  return `Send "Authorization: Bearer TOKEN"; ${source}`;
}

/** Refuses a request for its token, or without a `denial`, for having none. */
export function challenge(
  res: ServerResponse,
  settings: TeamSettings,
  endpointPath: string,
  denial: Denial | undefined,
): void {
  const asking = (error?: string): Record<string, string> => ({
    'WWW-Authenticate': challengeFor(settings, endpointPath, error),
  });
  if (!denial || denial.kind === 'invalid') {
    const message = `${denial?.reason ?? 'A token is needed'}. ${adviceFor(settings)}`;
    refuse(res, 401, message, { headers: asking(denial && 'invalid_token') });
  } else if (denial.kind === 'unavailable') {
    refuse(res, 503, denial.reason, { rpcCode: RPC_CODES.UNREACHABLE, headers: { 'Retry-After': '2' } });
  } else {
    // A client that is told of a scope logs in again, which is of use only if it lacks one.
    const headers = denial.kind === 'too-few-scopes' ? asking('insufficient_scope') : {};
    refuse(res, 403, denial.reason, { rpcCode: RPC_CODES.FORBIDDEN, headers });
  }
}
