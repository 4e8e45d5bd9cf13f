import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { MoorageError, messageOf } from '../../errors.js';
import type { ListEntry } from '../../list.js';
import { type Bytes, bytesOf, NO_BYTES } from '../../message/bytes.js';
import { EventReader, type Position, type SseListener } from './event-reader.js';
import type { Lingerer } from './flow.js';
import { follow, isRedirect } from './redirect.js';
import type { Remote } from './remote.js';

/** Headers are names and values, alternating. */
export interface Plan {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly url: URL;
  readonly headers: readonly string[];
  /** Like the configured headers and the token, these stay on the server's own origin. */
  readonly privateHeaders: readonly string[];
  readonly body?: Bytes;
}

export interface Head {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly isEventStream: boolean;
  /** The credentials were missing or refused. */
  readonly isChallenge: boolean;
  /** Set once a redirect has left the server's origin: the origin that answered. */
  readonly foreignOrigin: string | undefined;
}

/** Hears nothing synchronously, and exactly one of `complete` and `broke` unless the request is aborted. */
export interface Recipient extends SseListener {
  readonly position: Position;
  opened(head: Head): void;
  /** `body` is empty for an event stream. */
  complete(head: Head, body: Bytes): void;
  broke(error: MoorageError): void;
}

/** Enough for a refresh, a login and a step-up. */
const MAX_CHALLENGES = 3;
const ABORTED = new Error('Aborted');

/** Node reports a host whose every address failed as an `AggregateError` with no message. */
function reasonOf(error: unknown): string {
  return error instanceof AggregateError ? error.errors.map(messageOf).join('; ') : messageOf(error).trim();
}

/** One HTTP request, through its redirects and challenges, to the end of its response. */
export class HttpRequest implements Dispatcher.DispatchHandler {
  /** Whether the server may have the request. While this is false it provably has not. */
  mayHaveArrived = false;
  private url: URL;
  private isForeign = false;
  private redirects = 0;
  private challenges = 0;
  private authorization: string | undefined;
  private controller: Dispatcher.DispatchController | undefined;
  private head: Head | undefined;
  /** The response asks for another attempt, so the recipient does not see it. */
  private isDetour = false;
  private events: EventReader | undefined;
  private body = NO_BYTES;
  private lingerer: ListEntry<Lingerer> | undefined;
  private isOver = false;

  constructor(
    private readonly remote: Remote,
    private readonly plan: Plan,
    private readonly recipient: Recipient,
  ) {
    this.url = plan.url;
    this.attempt();
  }

  abort(): void {
    if (this.finish()) this.controller?.abort(ABORTED);
  }

  /** The rest of the response is not needed: it ends by itself soon, or is aborted. */
  release(): void {
    if (!this.isOver) this.lingerer ??= this.remote.flow.linger(this);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    if (this.isOver) {
      controller.abort(ABORTED);
      return;
    }
    this.controller = controller;
    this.mayHaveArrived = true;
  }

  onResponseStart(
    controller: Dispatcher.DispatchController,
    status: number,
    headers: IncomingHttpHeaders,
  ): void {
    if (status < 200 || this.isOver) return;
    const { remote, recipient, isForeign } = this;
    const isChallenge = status === 401 || (status === 403 && headers['www-authenticate'] !== undefined);
    const isEventStream = /^text\/event-stream/i.test(`${headers['content-type']}`) && !isChallenge;
    const foreignOrigin = isForeign ? this.url.origin : undefined;
    this.head = { status, headers, isEventStream, isChallenge, foreignOrigin };
    this.isDetour = isChallenge ? this.mayChallenge : isRedirect(status) && headers.location !== undefined;
    if (this.isDetour) return;
    if (isEventStream) this.events = new EventReader(remote.maxMessageBytes, recipient.position, recipient);
    recipient.opened(this.head);
    if (status === 200 && !this.isOver && !this.lingerer) remote.flow.holdIfPaused(controller);
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.isOver) return;
    if (this.events) {
      this.events.push(chunk);
      if (!this.isOver) this.remote.flow.holdIfPaused(controller);
    } else if (this.body.length + chunk.length <= this.remote.maxMessageBytes) {
      this.body = (this.body + bytesOf(chunk)) as Bytes;
    } else {
      this.abort();
      this.recipient.broke(this.remote.tooLarge());
    }
  }

  onResponseEnd(): void {
    const { head } = this;
    if (this.isOver || !head) return;
    this.controller = undefined;
    if (!this.isDetour) this.complete(head);
    else if (head.isChallenge) this.challenge(head).catch((error) => this.failLogin(error));
    else this.redirect(head);
  }

  onResponseError(_controller: unknown, error: unknown): void {
    const { remote, url } = this;
    if (this.isOver) return;
    // undici reports a forward proxy's demand for a login as an error, not as a response.
    if (messageOf(error) === 'Proxy Authentication Required (407)') this.mayHaveArrived = false;
    if (this.mayHaveArrived) {
      this.fail(remote.lost(`dropped the connection (${reasonOf(error)})`));
      return;
    }
    const text = remote.say(`cannot be reached at ${url.origin}: ${reasonOf(error)}`);
    queueMicrotask(() => this.fail(new MoorageError('UNREACHABLE', text)));
  }

  private get mayChallenge(): boolean {
    const hasAuthorizer = this.remote.authorizer !== undefined && !this.isForeign;
    return hasAuthorizer && this.challenges < MAX_CHALLENGES;
  }

  private attempt(): void {
    this.mayHaveArrived = false;
    this.head = undefined;
    this.body = NO_BYTES;
    const token = this.isForeign ? undefined : this.remote.authorizer?.header();
    if (typeof token !== 'object') this.dispatch(token);
    else
      token.then(
        (value) => this.dispatch(value),
        (error) => this.failLogin(error),
      );
  }

  private dispatch(token: string | undefined): void {
    if (this.isOver) return;
    const { remote, plan, url } = this;
    const headers = this.isForeign
      ? [...plan.headers]
      : [...plan.headers, ...plan.privateHeaders, ...remote.headers];
    this.authorization = this.isForeign ? undefined : (token ?? remote.authorization);
    if (this.authorization !== undefined) headers.push('authorization', this.authorization);
    if (token) remote.issued.authorization = token;
    const body = plan.body === undefined ? null : Buffer.from(plan.body, 'latin1');
    const options = {
      method: plan.method,
      origin: url.origin,
      path: url.pathname + url.search,
      headers,
      body,
    };
    try {
      remote.network.dispatcherFor(url).dispatch(options, this);
    } catch (error) {
      this.onResponseError(undefined, error);
    }
  }

  private async challenge(head: Head): Promise<void> {
    this.challenges++;
    this.mayHaveArrived = false;
    const worthRetrying = await this.remote.authorizer?.challenged({
      status: head.status,
      wwwAuthenticate: head.headers['www-authenticate']?.toString(),
      refused: this.authorization,
      isFarewell: this.plan.method === 'DELETE',
    });
    if (this.isOver) return;
    if (worthRetrying) this.attempt();
    else this.complete(head);
  }

  private redirect({ status, headers }: Head): void {
    const { remote, plan, url: from } = this;
    const location = `${headers.location}`;
    const next = follow(remote, { status, method: plan.method, from, location, count: this.redirects++ });
    if (next instanceof MoorageError) {
      this.fail(next);
      return;
    }
    // Coming back does not restore trust: the other origin chose the path.
    this.isForeign ||= next.origin !== from.origin;
    this.url = next;
    this.attempt();
  }

  private complete(head: Head): void {
    if (this.finish()) this.recipient.complete(head, this.body);
  }

  private failLogin(error: unknown): void {
    if (error instanceof MoorageError) this.fail(error);
    else
      this.fail(new MoorageError('LOGIN_FAILED', this.remote.say(`has no usable login: ${reasonOf(error)}`)));
  }

  private fail(error: MoorageError): void {
    if (this.finish()) this.recipient.broke(error);
  }

  private finish(): boolean {
    if (this.isOver) return false;
    this.isOver = true;
    this.remote.flow.forget(this.controller, this.lingerer);
    return true;
  }
}
