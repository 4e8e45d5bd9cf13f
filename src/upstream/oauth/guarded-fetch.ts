import type { FetchLike } from '@modelcontextprotocol/client';
import { MIB, SECOND } from '../../config/quantities.js';
import { messageOf } from '../../errors.js';
import { isLoopbackUrl, isSecureUrl } from '../../loopback.js';
import type { Account } from './account.js';

export const REQUEST_TIMEOUT = 30 * SECOND;
const MAX_RESPONSE_BYTES = MIB;

/** A request that got no real answer. It says nothing about what exists there, or about a login. */
export class NoAnswer extends Error {}

/** Addresses come from the server, which may not point Moorage at plain HTTP, or from afar at this machine. */
export function checkAddress({ target, oauth }: Account, url: URL): void {
  const server = new URL(target.url);
  if (url.origin === server.origin && url.protocol === server.protocol) return;
  if (!isSecureUrl(url.href))
    throw new Error(`it names an address that is not https (${url.protocol}//${url.host})`);
  const isVouchedFor = oauth.issuer !== undefined && new URL(oauth.issuer).origin === url.origin;
  if (isLoopbackUrl(url) && !isLoopbackUrl(server) && !isVouchedFor) {
    throw new Error(
      `it names an address on this machine (${url.origin}). If that is right, set "oauth.issuer"`,
    );
  }
}

async function readWhole(response: Response): Promise<Response> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_RESPONSE_BYTES) throw new Error('the answer is larger than 1MiB');
    chunks.push(chunk);
  }
  const { status, headers } = response;
  return new Response(size > 0 ? Buffer.concat(chunks) : null, { status, headers: [...headers] });
}

/** The fetch for the SDK's helpers, which follow redirects themselves and only within an origin. */
export function guardedFetch(account: Account): FetchLike {
  const server = new URL(account.target.url);
  return async (address, init) => {
    const url = new URL(address);
    try {
      checkAddress(account, url);
      const headers = new Headers(url.origin === server.origin ? account.target.headers : {});
      for (const [name, value] of new Headers(init?.headers)) headers.set(name, value);
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT);
      const request: RequestInit = { ...init, headers: [...headers], redirect: 'manual', signal };
      const response = await readWhole(await account.fetch(url.href, request));
      // Some proxies answer 502 to a path that they do not route, and discovery then tries its next one.
      const isUnrouted = response.status === 502 && init?.method === undefined;
      if (response.status === 429 || (response.status >= 500 && !isUnrouted)) {
        throw new Error(`HTTP ${response.status}`);
      }
      return response;
    } catch (error) {
      throw new NoAnswer(`a request to ${url.origin} failed: ${messageOf((error as Error).cause ?? error)}`);
    }
  };
}
