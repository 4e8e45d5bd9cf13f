import type { UrlTarget } from '../../config/types.js';
import { HttpError, MoorageError } from '../../errors.js';
import { rpcErrorOf } from '../../message/read.js';
import {
  HEADER_MISMATCH,
  METHOD_NOT_FOUND,
  MISSING_CAPABILITY,
  UNSUPPORTED_VERSION,
} from '../../message/rpc-codes.js';
import { housekeepingTimer, type Timer } from '../../time.js';
import type { Head } from './http-request.js';
import type { Carrier, Outgoing } from './lane.js';
import { OldSseStream } from './old-sse-stream.js';
import { type Ending, Post } from './post.js';
import type { Remote } from './remote.js';
import { RemoteSession } from './remote-session.js';

const OLD_SSE_STATUSES = [400, 404, 405];
const MODERN_ERRORS = [HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION, METHOD_NOT_FOUND];
/** How long a server that may not speak the old transport at all gets to name its endpoint. */
const ENDPOINT_LIMIT_MS = 5000;
/** How long the first calls wait for the GET stream. A server drops what it would send there before it is open. */
const STREAM_LIMIT_MS = 500;

function suggestsOldSse(ending: Ending, head: Head | undefined): boolean {
  if (ending instanceof MoorageError)
    return ending instanceof HttpError && OLD_SSE_STATUSES.includes(ending.status);
  if (ending?.kind !== 'error' || !OLD_SSE_STATUSES.includes(head?.status ?? 0)) return false;
  return !MODERN_ERRORS.includes(rpcErrorOf(ending).code);
}

/** The legacy era, over Streamable HTTP or the old SSE transport. */
export class LegacyCarrier implements Carrier {
  private readonly session: RemoteSession;
  private oldSse: OldSseStream | undefined;
  /** Where the old transport takes POSTs. */
  private endpoint: URL | undefined;
  /** Set while messages must wait for a step of the handshake. */
  private held: Outgoing[] | undefined;
  private holdTimer: Timer;
  /** An `initialize` whose response has not begun. */
  private opening: { readonly outgoing: Outgoing; onNamed?: () => void } | undefined;

  constructor(
    private readonly remote: Remote,
    private readonly transport: UrlTarget['transport'],
  ) {
    this.session = new RemoteSession(remote);
  }

  /** Whether requests are still running after their POST has ended. */
  get answersElsewhere(): boolean {
    return this.endpoint !== undefined;
  }

  carry(outgoing: Outgoing): void {
    if (this.held) this.held = [...this.held.filter((other) => other.isOpen), outgoing];
    else if (this.session.isExpired) queueMicrotask(() => this.refuse(outgoing));
    else if (this.transport === 'sse' && !this.endpoint) this.openOldSse(outgoing, undefined);
    else this.post(outgoing);
  }

  /** While the server may have opened a session that it has not named yet: resolves once it has, or will not. */
  naming(): Promise<void> | undefined {
    const { opening } = this;
    if (!opening?.outgoing.isOpen || !opening.outgoing.post?.mayHaveArrived) return undefined;
    return new Promise((resolve) => {
      opening.onNamed = resolve;
    });
  }

  /** Resolves when the server has ended the session, which may be never. */
  close(): Promise<void> {
    clearTimeout(this.holdTimer);
    this.oldSse?.close();
    return this.session.end();
  }

  private post(outgoing: Outgoing): void {
    const { remote, session, endpoint } = this;
    const { message, id } = outgoing;
    const opensSession = message.method === 'initialize' && !endpoint;
    const completesHandshake = message.method === 'notifications/initialized';
    if (completesHandshake) this.held = [];
    if (opensSession) {
      session.reset();
      this.opening = { outgoing };
    }
    outgoing.post = new Post(remote, message, {
      url: endpoint ?? remote.url,
      headers: session.versionHeaders,
      privateHeaders: session.idHeaders,
      answered: endpoint ? 'elsewhere' : 'resumably',
      opened: opensSession ? (head) => this.named(head) : undefined,
      message: (other) => remote.listener.message(other, id),
      ended: (ending, head) => {
        if (opensSession) this.initializeEnded(outgoing, ending, head);
        else this.ended(outgoing, ending, head);
        if (completesHandshake) this.listen();
      },
    });
  }

  private named(head: Head | undefined): void {
    if (head) this.session.adopt(head);
    this.opening?.onNamed?.();
    this.opening = undefined;
  }

  private ended(outgoing: Outgoing, ending: Ending, head: Head | undefined): void {
    const failed = ending instanceof MoorageError;
    // Some servers give an unknown method the 404 that the modern era prescribes.
    const isAnswer = !failed && ending?.kind === 'error' && rpcErrorOf(ending).code === METHOD_NOT_FOUND;
    if (head && head.status >= 400 && !isAnswer) {
      const expired = this.session.expireOn(head, failed ? ending.message : (ending?.bytes ?? ''));
      // A request whose stream was lost has arrived, whatever became of its session since.
      if (expired && !(failed && ending.outcome === 'unknown')) {
        this.refuse(outgoing);
        return;
      }
    }
    outgoing.end(ending);
  }

  private refuse(outgoing: Outgoing): void {
    outgoing.end(new MoorageError('REMOTE_SESSION_EXPIRED', this.remote.say('has forgotten the session')));
  }

  private initializeEnded(outgoing: Outgoing, ending: Ending, head: Head | undefined): void {
    this.named(undefined);
    if (this.transport === undefined && suggestsOldSse(ending, head)) {
      this.openOldSse(outgoing, ending);
    } else if (ending instanceof MoorageError || ending?.kind !== 'result') {
      outgoing.end(ending);
    } else if (head?.foreignOrigin && head.headers['mcp-session-id']) {
      const text = `redirects to ${head.foreignOrigin}, and a session never follows a redirect there. Use that URL`;
      outgoing.end(new MoorageError('START_FAILED', this.remote.say(text), { outcome: 'answered' }));
    } else {
      this.session.agreeOn(ending.result.protocolVersion);
      outgoing.end(ending);
    }
  }

  /** `refusal` is how the server met a POST to its URL, when the old transport is only a guess. */
  private openOldSse(first: Outgoing, refusal: Ending): void {
    const found = (endpoint: URL | Ending): void => {
      if (endpoint instanceof URL) {
        this.endpoint = endpoint;
        this.session.isImplicit = true;
        this.held?.unshift(first);
      } else {
        this.oldSse?.close();
        const isTelling = endpoint instanceof MoorageError && /^(LOGIN_|BAD_RESPONSE)/.test(endpoint.code);
        const isRefused = endpoint instanceof HttpError && endpoint.status === 401;
        first.end(isTelling || isRefused ? endpoint : (refusal ?? endpoint));
      }
      this.release();
    };
    this.held ??= [];
    first.post = undefined;
    this.oldSse = new OldSseStream(this.remote, found);
    if (refusal) this.awaitEndpoint(() => found(refusal));
  }

  /** The stream may be the first request to need a login, and a person's time is not held against the server. */
  private awaitEndpoint(giveUp: () => void): void {
    this.holdTimer = housekeepingTimer(ENDPOINT_LIMIT_MS, () =>
      this.remote.authorizer?.hasAwaitedPerson(ENDPOINT_LIMIT_MS) ? this.awaitEndpoint(giveUp) : giveUp(),
    );
  }

  private listen(): void {
    if (this.endpoint || !this.session.listen(() => this.release())) this.release();
    else this.holdTimer = housekeepingTimer(STREAM_LIMIT_MS, () => this.release());
  }

  private release(): void {
    const { held = [] } = this;
    this.held = undefined;
    clearTimeout(this.holdTimer);
    for (const outgoing of held) if (outgoing.isOpen) this.carry(outgoing);
  }
}
