import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { poolFor } from '../library/harness.js';

/** An HTTP server on loopback that ends with the test. */
export async function listen(handler, tls?) {
  const server = tls ? https.createServer(tls, handler) : http.createServer(handler);
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(stop);
  const origin = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
  return { server, origin, url: `${origin}/mcp`, stop };
}

export const said = (words: string) => ({ content: [{ type: 'text', text: words }] });

/** One request to a scripted server, and the ways to answer it. */
class Visit {
  isClosed = false;

  constructor(
    readonly request,
    readonly response,
    readonly body: string,
  ) {
    this.message = body ? JSON.parse(body) : {};
    this.headers = request.headers;
    /** The JSON-RPC method, or else the HTTP one. */
    this.what = this.message.method ?? request.method;
    response.on('close', () => {
      this.isClosed = true;
    });
  }

  status(status: number, body = '', headers = {}) {
    this.response.writeHead(status, headers).end(body);
  }

  json(member, status = 200, headers = {}) {
    const body = JSON.stringify({ jsonrpc: '2.0', id: this.message.id, ...member });
    this.status(status, body, { 'content-type': 'application/json', ...headers });
  }

  stream() {
    this.response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    return this;
  }

  /** `fields` are lines such as `id: 1\n`. Resolves when the event is on the wire. */
  event(message, fields = '') {
    const data = message ? JSON.stringify({ jsonrpc: '2.0', ...message }) : '';
    return new Promise((sent) => this.response.write(`${fields}data: ${data}\n\n`, sent));
  }

  drop() {
    this.request.socket.destroy();
  }
}

const ABOUT = {
  capabilities: { tools: { listChanged: true } },
  serverInfo: { name: 'remote', version: '1' },
};
const MODERN = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };

/**
 * A Streamable HTTP server of one era, with no SDK under it. `script` maps a JSON-RPC or HTTP method to a function
 * that takes the visit and the usual behaviour. `script.any` comes first, before the session is checked.
 */
export async function scripted(script = {}, { era = 'legacy', tls = undefined } = {}) {
  const visits: Visit[] = [];
  const sessions = new Set();
  const answer = (visit, result) => visit.json({ result: { ...(era === 'modern' && MODERN), ...result } });
  const usual = {
    'server/discover': (visit) => answer(visit, { ...ABOUT, supportedVersions: ['2026-07-28'] }),
    initialize(visit) {
      const id = randomUUID();
      sessions.add(id);
      const result = { ...ABOUT, protocolVersion: visit.message.params.protocolVersion };
      visit.json({ result }, 200, { 'mcp-session-id': id });
    },
    'tools/list': (visit) => answer(visit, { tools: [{ name: 'work', inputSchema: { type: 'object' } }] }),
    'tools/call': (visit) => answer(visit, said(visit.message.params.arguments?.text ?? 'done')),
    GET: (visit) => visit.status(405),
    DELETE: (visit) => visit.status(sessions.delete(visit.headers['mcp-session-id']) ? 204 : 404),
  };
  function serve(visit) {
    const session = visit.headers['mcp-session-id'];
    if (era === 'legacy' && visit.what !== 'initialize' && !sessions.has(session)) {
      return visit.status(session ? 404 : 400);
    }
    const asUsual = () => (usual[visit.what] ?? (() => visit.status(202)))(visit);
    return (script[visit.what] ?? asUsual)(visit, asUsual);
  }
  const listening = await listen(async (request, response) => {
    const visit = new Visit(request, response, await text(request).catch(() => ''));
    visits.push(visit);
    if (script.any) script.any(visit, () => serve(visit));
    else serve(visit);
  }, tls);
  return { ...listening, visits, sessions, seen: (what) => visits.filter((visit) => visit.what === what) };
}

/** A pool whose one server, `main`, is at `url`. */
export function poolAt(url: string, settings = {}, handlers = {}) {
  const { pool, eventsOf } = poolFor({ main: { url, oauth: false, ...settings } }, handlers);
  return { pool, eventsOf, call: (args = {}, options = {}) => pool.callTool('main', 'work', args, options) };
}
