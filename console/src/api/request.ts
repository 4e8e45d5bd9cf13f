import type { Refusal } from './contract.js';
import { token } from './token.js';

const PATIENCE_MS = 15_000;

/** The gateway that served this page, with no slash at the end. */
export const GATEWAY_URL = new URL('.', location.href).href.slice(0, -1);

export type Query = Readonly<Record<string, string | number | undefined>>;

export class Refused extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const needsSignIn = (error: unknown): error is Refused =>
  error instanceof Refused && (error.status === 401 || error.status === 403);

/** Calls the operator API. Throws `Refused` with the gateway's own words. */
export async function send(method: string, path: string): Promise<Response> {
  const headers = new Headers();
  if (token.value !== undefined) {
    if (!/^[ -~]+$/.test(token.value)) throw new Refused('A token has only ASCII characters', 401);
    headers.set('Authorization', `Bearer ${token.value}`);
  }
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(`${GATEWAY_URL}/api/${path}`, { method, headers, signal }).catch((cause) => {
    throw new Error('The gateway does not answer', { cause });
  });
  if (response.ok) return response;
  // A proxy's error page is not JSON.
  const refusal: Partial<Refusal> | undefined = await response.json().catch(() => undefined);
  throw new Refused(refusal?.error?.message ?? `The gateway answered ${response.status}`, response.status);
}

export async function get<Answer>(path: string, query: Query = {}): Promise<Answer> {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
  const response = await send('GET', given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path);
  return response.json();
}
