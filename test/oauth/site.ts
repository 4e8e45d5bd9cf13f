import { randomUUID, verify } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, vi } from 'vitest';
import { resolveConfig } from '../../src/config/index.js';
import { createPool } from '../../src/index.js';
import { authorizerFor } from '../../src/upstream/oauth/authorizer.js';
import { scratch } from '../support/fixture.js';
import { browse, listenOnLoopback, type OidcOptions, startOidc } from '../support/oidc.js';

function claimsOf(token, oidc, audience) {
  const [header, payload, signature = ''] = token.split('.');
  const key = { key: oidc.publicKey, dsaEncoding: 'ieee-p1363' };
  if (!verify('sha256', Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, 'base64url')))
    return;
  const claims = JSON.parse(Buffer.from(payload, 'base64url').toString());
  return claims.iss === oidc.issuer && claims.aud === audience && claims.exp * 1000 > Date.now()
    ? claims
    : undefined;
}

/**
 * An MCP server behind a real authorization server, and an empty state folder.
 * Each tool needs the scope of its own name, and answers with the token's subject.
 * With `era` `sse` it has the old transport, and guards only the routes that it has.
 */
export async function startSite({ era = 'legacy', ...options }: OidcOptions & { era?: string } = {}) {
  const home = scratch();
  vi.stubEnv('MOORAGE_HOME', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const accepted = new Set();
  const expired = new Set();
  const streams = new Map();
  const stamp = era === 'modern' && { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };

  const origin = await listenOnLoopback(async (request, response) => {
    const send = (status, body?, headers = {}) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));
    const refuse = (status, more) =>
      send(status, {}, { 'www-authenticate': `Bearer ${more}, resource_metadata="${origin}/about"` });
    if (request.url === '/about') {
      const described = {
        resource: url,
        authorization_servers: [site.oidc.issuer],
        scopes_supported: ['read'],
      };
      return send(200, { ...described, ...site.described });
    }
    const stream = streams.get(request.url);
    if (!stream && (request.url !== '/mcp' || (era === 'sse' && request.method !== 'GET'))) return send(404);

    const token = request.headers.authorization?.replace('Bearer ', '') ?? '';
    site.tokensSeen.add(token);
    const claims = !expired.has(token) && !site.refusesAll && claimsOf(token, site.oidc, url);
    if (!claims) return refuse(401, 'error="invalid_token"');
    accepted.add(token);
    if (request.method === 'DELETE') site.sessionsEnded++;
    if (era === 'sse' && !stream) {
      const endpoint = `/messages?id=${randomUUID()}`;
      streams.set(endpoint, response.writeHead(200, { 'content-type': 'text/event-stream' }));
      return response.write(`event: endpoint\ndata: ${endpoint}\n\n`);
    }
    if (request.method !== 'POST') return send(405);
    const { id, method, params } = await json(request);
    const answer = (result, headers?) => {
      const message = { jsonrpc: '2.0', id, result: { ...stamp, ...result } };
      stream?.write(`data: ${JSON.stringify(message)}\n\n`);
      return stream ? send(202) : send(200, message, headers);
    };
    if (id === undefined) return send(202);
    const capabilities = { tools: {} };
    if (method === 'server/discover' && era === 'modern')
      return answer({ supportedVersions: ['2026-07-28'], capabilities });
    if (method === 'initialize' && era !== 'modern') {
      const serverInfo = { name: 'site', version: '1.0.0' };
      return answer(
        { protocolVersion: params.protocolVersion, capabilities, serverInfo },
        { 'mcp-session-id': randomUUID() },
      );
    }
    if (method === 'tools/list') return answer({ tools: [] });
    if (method !== 'tools/call')
      return send(200, { jsonrpc: '2.0', id, error: { code: -32601, message: 'Unknown' } });
    if (claims.scope?.split(' ').includes(params.name))
      return answer({ content: [{ type: 'text', text: claims.sub }] });
    refuse(403, `error="insufficient_scope", scope="${params.name}"`);
  });
  const url = `${origin}/mcp`;

  const files = () =>
    readdirSync(home, { recursive: true })
      .filter((name) => name.endsWith('.json'))
      .map((name) => join(home, name));
  const site = {
    url,
    home,
    oidc: await startOidc(options),
    /** Laid over its protected resource metadata. */
    described: {},
    refusesAll: false,
    /** Also those that it refused. */
    tokensSeen: new Set(),
    sessionsEnded: 0,
    /** The stored logins. */
    files,
    /** Has the server refuse every token that it has taken so far. */
    expireTokens() {
      for (const token of accepted) expired.add(token);
    },
    /** Makes the stored token as old as if only `ms` of its life were left. */
    ageLogin(ms) {
      const login = JSON.parse(readFileSync(files()[0], 'utf8'));
      Object.assign(login.tokens, { renewAt: 0, expiresAt: Date.now() + ms });
      writeFileSync(files()[0], JSON.stringify(login));
    },
    /** A bare link: it calls a tool, tries again as often as its authorizer advises, and gives the text or the status. */
    link(entry = {}, login = {}) {
      const [definition] = resolveConfig({ mcpServers: { site: { url, ...entry } } }).servers;
      const authorizer = authorizerFor(definition, login);
      const call = async (name = 'read') => {
        for (;;) {
          const refused = await authorizer.header();
          const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name } });
          const response = await fetch(url, {
            method: 'POST',
            body,
            headers: refused && { authorization: refused },
          });
          if (response.ok) return (await response.json()).result.content[0].text;
          const { status, headers } = response;
          const wwwAuthenticate = headers.get('www-authenticate');
          if (!(await authorizer.challenged({ status, wwwAuthenticate, refused }))) return status;
        }
      };
      return Object.assign(call, { close: () => authorizer.close() });
    },
  };
  return site;
}

/** An `onAuthorize` hook behind which a person logs in. */
export const person = (who?) => vi.fn(async ({ url }) => void (await browse(url, who)));

/** A pool with a server named `site`. Returns a function that calls a tool and gives its text. */
export function poolFor(options) {
  const pool = createPool(options);
  onTestFinished(() => pool.close({ drainTimeout: 0 }));
  const call = async (tool = 'read', options?) =>
    (await pool.callTool('site', tool, {}, options)).content[0].text;
  return Object.assign(call, { pool });
}

/** The address of the login page, once `moorage login` has printed it. */
export async function printedUrl(read) {
  await expect.poll(read).toContain('Paste');
  return /http:\S+/.exec(read())[0];
}

/** A client that logs in as itself, in oidc-provider's form and in Moorage's. */
export const WORKER_CLIENT = {
  client_id: 'worker',
  client_secret: 'worker-secret',
  grant_types: ['client_credentials'],
  redirect_uris: [],
  response_types: [],
};
export const WORKER_OAUTH = {
  grant: 'client_credentials',
  clientId: 'worker',
  clientSecret: 'worker-secret',
};
