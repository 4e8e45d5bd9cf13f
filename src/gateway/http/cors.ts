import type { IncomingMessage, ServerResponse } from 'node:http';

const USUAL_HEADERS = 'Authorization, Content-Type, Last-Event-ID, x-mcp-remote-auth';

/**
 * Lets a page of another origin read the answer, and answers its preflight, which has no token.
 * The origin must have passed the access check. True if the request needs nothing more.
 */
export function answerCors({ method, headers }: IncomingMessage, res: ServerResponse): boolean {
  if (headers.origin === undefined) return false;
  res.setHeader('Access-Control-Allow-Origin', headers.origin).setHeader('Vary', 'Origin');
  res.setHeader('Access-Control-Expose-Headers', 'Mcp-Session-Id, Retry-After, WWW-Authenticate');
  if (method !== 'OPTIONS') return false;
  res.writeHead(204, {
    'Access-Control-Allow-Methods': 'GET, POST, DELETE',
    // A tool chooses the names of its `Mcp-Param-*` headers.
    'Access-Control-Allow-Headers': headers['access-control-request-headers'] ?? USUAL_HEADERS,
    'Access-Control-Max-Age': '7200',
  });
  res.end();
  return true;
}
