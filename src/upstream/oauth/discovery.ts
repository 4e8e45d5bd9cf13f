import {
  checkResourceAllowed,
  computeScopeUnion,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
} from '@modelcontextprotocol/client';
import type { Account } from './account.js';
import { guardedFetch, NoAnswer, REQUEST_TIMEOUT } from './guarded-fetch.js';
import type { Authority, Login } from './store.js';

const HARMLESS_POST = { method: 'POST', body: '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' };

/** What a server said when it refused a request. */
export interface Demand {
  readonly resourceMetadataUrl?: URL | undefined;
  readonly scope?: string | undefined;
  readonly error?: string | undefined;
  /** What a person asks for on top. */
  readonly extraScope?: string | undefined;
  /** The status with which it answered, if that was no refusal of credentials at all. */
  readonly otherStatus?: number;
}

export interface Discovery {
  readonly authority: Authority;
  /** The scopes that the MCP server lists. */
  readonly listedScope: string | undefined;
}

/** Undefined if the server wants something other than a bearer token. */
export function demandIn(wwwAuthenticate: string | undefined): Demand | undefined {
  if (!wwwAuthenticate) return {};
  const bearer = /(?:^|,\s*)(Bearer\b.*)/is.exec(wwwAuthenticate)?.[1];
  if (bearer === undefined) return undefined;
  const headers = { 'www-authenticate': bearer.replace(/[^ -~]/g, ' ') };
  return extractWWWAuthenticateParams(new Response(null, { headers }));
}

/** Asks without a token for something harmless, to hear what the server demands. */
export async function provokeDemand(account: Account): Promise<Demand> {
  const { transport } = account.target;
  const demand = await provoke(account, transport === 'sse' ? {} : HARMLESS_POST);
  // A server of the old SSE transport may guard its stream, and have no route for a POST there.
  const mayBeOldSse = transport === undefined && (demand.otherStatus === 404 || demand.otherStatus === 405);
  return mayBeOldSse ? provoke(account, {}) : demand;
}

async function provoke({ target, fetch }: Account, request: RequestInit): Promise<Demand> {
  const accept = 'application/json, text/event-stream';
  const response = await fetch(target.url, {
    headers: { ...target.headers, accept, 'content-type': 'application/json' },
    redirect: 'manual',
    signal: AbortSignal.timeout(REQUEST_TIMEOUT),
    ...request,
  }).catch((error: Error) => Promise.reject(error.cause ?? error));
  await response.body?.cancel();
  const { status, headers } = response;
  if (status !== 401 && status !== 403) return { otherStatus: status };
  return demandIn(headers.get('www-authenticate') ?? undefined) ?? {};
}

function isSameIssuer(a: string, b: string): boolean {
  return a.replace(/\/$/, '') === b.replace(/\/$/, '');
}

export async function discover(account: Account, demand: Demand): Promise<Discovery> {
  const fetchFn = guardedFetch(account);
  const server = new URL(account.target.url);
  const described = await discoverOAuthProtectedResourceMetadata(server, demand, fetchFn).catch((error) => {
    // A 2025-03-26 server describes nothing, and is its own authorization server.
    if (error instanceof NoAnswer) throw error;
  });
  const resource = described?.resource ?? server.origin + server.pathname.replace(/^\/$/, '');
  if (!checkResourceAllowed({ requestedResource: server, configuredResource: resource })) {
    throw new Error(`it asks for a token that is meant for another server (${resource})`);
  }

  const named = described?.authorization_servers ?? [];
  const { issuer } = account.oauth;
  const url = issuer === undefined ? named[0] : named.find((each) => isSameIssuer(each, issuer));
  if (url === undefined && named.length > 0) {
    throw new Error(`its authorization server is ${named[0]}, not the one in "oauth.issuer"`);
  }
  const base = url ?? issuer ?? server.origin;
  const metadata = await discoverAuthorizationServerMetadata(base, { fetchFn });
  if (!metadata && !isSameIssuer(base, server.origin)) throw new Error(`${base} publishes no OAuth metadata`);
  if (!metadata && !described && demand.otherStatus !== undefined) {
    throw new Error(`it asks for no login (HTTP ${demand.otherStatus}) and publishes no OAuth metadata`);
  }
  return {
    authority: { issuer: metadata?.issuer ?? base, metadata, resource },
    listedScope: described?.scopes_supported?.join(' '),
  };
}

/**
 * The stored login, if the same authorization server gave it. A configured client belongs to the first one
 * that accepted it, so its secret is never taken to another.
 */
export function loginAt(account: Account, { issuer }: Authority): Login | undefined {
  const login = account.file.read();
  if (!login || isSameIssuer(login.authority.issuer, issuer)) return login;
  if (account.oauth.clientId === undefined) return undefined;
  throw new Error(
    `its authorization server changed from ${login.authority.issuer} to ${issuer}. If the client is registered there, set "oauth.issuer"`,
  );
}

/** What is demanded or configured, else what the server lists; and never less than an earlier login had. */
export function scopeToAsk(
  account: Account,
  demand: Demand,
  found: Discovery,
  earlier?: Login,
): string | undefined {
  const needed = computeScopeUnion(account.oauth.scopes?.join(' '), demand.scope);
  return computeScopeUnion(earlier?.scope, needed ?? found.listedScope, demand.extraScope);
}
