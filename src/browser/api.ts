import { type ErrorCode, HttpError, MoorageError, messageOf, RPC_CODES } from '../errors.js';

export interface GatewayAddress {
  /** The gateway's base URL. Default: the page's own origin. */
  readonly url?: string | undefined;
  /** A function is asked before every request, for tokens that change. */
  readonly token?: string | (() => string | undefined) | undefined;
}

async function refusalIn(response: Response): Promise<MoorageError> {
  const body = await response.json().catch(() => undefined);
  const message = body?.error?.message ?? `The gateway answered HTTP ${response.status}`;
  const code = Object.entries(RPC_CODES).find(([, number]) => number === body?.error?.code)?.[0];
  if (code) return new MoorageError(code as ErrorCode, message);
  // A proxy may fail after it has passed the request on.
  return new HttpError(response.status, message, { outcome: response.status < 500 ? 'not-sent' : 'unknown' });
}

/** The routes of one gateway's browser API. Every failure is a `MoorageError`. */
export class Api {
  readonly base: string;

  constructor(private readonly address: GatewayAddress) {
    this.base = new URL(address.url ?? '/', location.href).href.replace(/\/$/, '');
  }

  /** Sessions with the same key can share a stream. */
  get streamKey(): string {
    const { token } = this.address;
    return `${this.base} ${typeof token === 'string' ? token : ''}`;
  }

  async connect(target: object): Promise<string> {
    const { sessionId } = await (await this.post('connect', target)).json();
    return sessionId;
  }

  async send(sessionId: string, message: object, key: string): Promise<void> {
    await this.post('send', { sessionId, key, message });
  }

  /** Outlives the page, and never fails: the grace ends a session whose disconnect is lost. */
  async disconnect(sessionId: string): Promise<void> {
    await this.post('disconnect', { sessionId }, true).catch(() => {});
  }

  async returnFromLogin(state: string, returnTo: string): Promise<void> {
    await this.post('login', { state, returnTo });
  }

  async events(sessions: string, signal: AbortSignal): Promise<ReadableStream<Uint8Array>> {
    // Without `no-store`, Chromium makes a request wait for an earlier one with the same URL.
    const response = await this.fetch(`events?sessions=${sessions}`, { signal, cache: 'no-store' }, {});
    return response.body as ReadableStream<Uint8Array>;
  }

  private post(route: string, body: object, keepalive = false): Promise<Response> {
    const init = { method: 'POST', body: JSON.stringify(body), keepalive };
    return this.fetch(route, init, { 'Content-Type': 'application/json' });
  }

  private async fetch(route: string, init: RequestInit, headers: Record<string, string>): Promise<Response> {
    const { token } = this.address;
    const secret = typeof token === 'function' ? token() : token;
    const response = await fetch(`${this.base}/api/mcp/${route}`, {
      ...init,
      headers: secret ? { ...headers, 'x-mcp-remote-auth': `Bearer ${secret}` } : headers,
    }).catch((cause: unknown) => {
      // A browser hides a refused origin behind the same error as a dead network.
      const isForeign = new URL(this.base).origin !== location.origin;
      const hint = isForeign
        ? `. If it is running, "moorage.allowedOrigins" may lack ${location.origin}`
        : '';
      const message = `Cannot reach the gateway at ${this.base}: ${messageOf(cause)}${hint}`;
      throw new MoorageError('UNREACHABLE', message, { outcome: 'unknown', cause });
    });
    if (!response.ok) throw await refusalIn(response);
    return response;
  }
}
