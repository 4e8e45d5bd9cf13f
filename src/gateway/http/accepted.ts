import type { ServerResponse } from 'node:http';

/** Answers a POST whose messages get no response on it. */
export function accepted(res: ServerResponse): void {
  res.writeHead(202, ['Content-Length', '0']).end();
}
