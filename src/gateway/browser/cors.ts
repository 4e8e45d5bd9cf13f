import type { IncomingMessage, ServerResponse } from 'node:http';

/**
 * Lets a page of another origin read the answer, and answers its preflight, which has no token.
 * The origin must have passed the access check. True if the request needs nothing more.
 */
export function answerCors({ method, headers }: IncomingMessage, res: ServerResponse): boolean {
  if (headers.origin === undefined) return false;
  res.setHeader('Access-Control-Allow-Origin', headers.origin).setHeader('Vary', 'Origin');
  if (method !== 'OPTIONS') return false;
  res.writeHead(204, {
    'Access-Control-Allow-Methods': 'GET, POST',
    'Access-Control-Allow-Headers': 'Authorization, Content-Type, Last-Event-ID, x-mcp-remote-auth',
    'Access-Control-Max-Age': '7200',
  });
  res.end();
  return true;
}
