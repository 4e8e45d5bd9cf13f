import { type Head, HttpRequest, type Plan } from './http-request.js';
import { Reconnection } from './reconnection.js';
import type { Remote } from './remote.js';
import { StandaloneStream } from './standalone-stream.js';

const HEADER_VALUE = /^[!-~]+$/;
/** How the TypeScript SDK, and servers built from its examples, turn an unknown session away with a 400. */
const UNKNOWN_SESSION = /No valid session ID provided|Invalid or missing session ID|Server not initialized/i;

/** What a legacy server knows this link by. Headers are names and values, alternating. */
export class RemoteSession {
  readonly idHeaders: string[] = [];
  versionHeaders: readonly string[] = [];
  /** The old SSE transport names its session in a URL, and ends it with its stream. */
  isImplicit = false;
  isExpired = false;
  private stream: StandaloneStream | undefined;

  constructor(private readonly remote: Remote) {}

  reset(): void {
    this.idHeaders.length = 0;
    this.versionHeaders = [];
  }

  /** Takes the id as soon as it is seen: `initialize` may have to be resumed, or its session ended, before its answer. */
  adopt({ headers, status, foreignOrigin }: Head): void {
    const id = headers['mcp-session-id'];
    if (typeof id !== 'string' || status >= 300 || foreignOrigin) return;
    this.idHeaders.splice(0, 2, 'mcp-session-id', id);
    this.remote.issued.session = id;
  }

  agreeOn(version: unknown): void {
    if (typeof version === 'string' && HEADER_VALUE.test(version)) {
      this.versionHeaders = ['mcp-protocol-version', version];
    }
  }

  /** Opens the GET stream. False if there is none to open. */
  listen(attempted: () => void): boolean {
    if (this.stream || this.isExpired) return false;
    this.stream = new StandaloneStream(this.remote, {
      headers: [...this.versionHeaders, ...this.idHeaders],
      attempted,
      expireOn: (head, body) => this.expireOn(head, body),
    });
    return true;
  }

  /** True if this response refuses a request, unrun, because the server has forgotten the session. */
  expireOn({ status, foreignOrigin }: Head, body: string): boolean {
    if (foreignOrigin || (this.idHeaders.length === 0 && !this.isImplicit)) return false;
    if (status !== 404 && !(status === 400 && UNKNOWN_SESSION.test(body))) return false;
    if (this.isExpired) return true;
    this.isExpired = true;
    this.stream?.close();
    this.remote.listener.expired();
    return true;
  }

  /** Resolves when the server has answered the DELETE, in whatever way. */
  async end(): Promise<void> {
    const { remote, idHeaders: privateHeaders, versionHeaders: headers } = this;
    this.stream?.close();
    if (privateHeaders.length === 0 || this.isExpired) return;
    const plan: Plan = { method: 'DELETE', url: remote.url, headers, privateHeaders };
    await new Promise((done) => {
      const ignore = (): void => {};
      const position = new Reconnection();
      new HttpRequest(remote, plan, {
        position,
        event: ignore,
        oversized: ignore,
        opened: done,
        complete: done,
        broke: done,
      });
    });
  }
}
