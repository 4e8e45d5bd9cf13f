import type { IncomingMessage } from 'node:http';

export function queryOf({ url = '' }: IncomingMessage): URLSearchParams {
  return new URLSearchParams(/\?.*/.exec(url)?.[0]);
}

export function pathOf(server: string): string {
  return `/mcp/${encodeURIComponent(server)}`;
}

/** The request's path, without its query or a slash at its end. */
export function routeOf({ url = '' }: IncomingMessage): string {
  const query = url.indexOf('?');
  const end = query < 0 ? url.length : query;
  return url.slice(0, url[end - 1] === '/' ? end - 1 : end);
}
