import type { IncomingMessage } from 'node:http';

export function queryOf({ url = '' }: IncomingMessage): URLSearchParams {
  return new URLSearchParams(/\?.*/.exec(url)?.[0]);
}

export function pathOf(server: string): string {
  return `/mcp/${encodeURIComponent(server)}`;
}
