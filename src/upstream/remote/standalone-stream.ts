import type { MoorageError } from '../../errors.js';
import type { Bytes } from '../../message/bytes.js';
import { type Head, HttpRequest } from './http-request.js';
import { isTransient, streamPlan } from './reconnection.js';
import type { Remote } from './remote.js';
import { ServerStream } from './server-stream.js';

export interface StreamOwner {
  readonly headers: readonly string[];
  /** The server has answered an attempt, in whatever way. */
  attempted(): void;
  /** Expires the session, and returns true, if this response says that the server has forgotten it. */
  expireOn(head: Head, body: Bytes): boolean;
}

/** The GET stream of a legacy session, on which the server speaks of its own accord. */
export class StandaloneStream extends ServerStream {
  /** Until then a refusal, even a 404, only means that the server offers no stream. */
  private hasOpened = false;

  constructor(
    remote: Remote,
    private readonly owner: StreamOwner,
  ) {
    super(remote);
    this.connect();
  }

  opened({ status, isEventStream }: Head): void {
    if (status === 200 && isEventStream) {
      this.hasOpened = true;
      this.position.opened();
    }
    this.owner.attempted();
  }

  complete(head: Head, body: Bytes): void {
    const { position, remote, hasOpened } = this;
    const { status, isEventStream, isChallenge } = head;
    this.owner.attempted();
    if ((status === 200 && isEventStream) || isTransient(status) || (isChallenge && hasOpened)) {
      this.reconnect();
    } else if (position.lastEventId !== undefined) {
      remote.log(`refused to resume its stream (HTTP ${status}); notifications may have been missed`);
      position.lastEventId = undefined;
      this.reconnect();
    } else if (status !== 405 && !(hasOpened && this.owner.expireOn(head, body))) {
      remote.log(`offers no stream for notifications (HTTP ${status})`);
    }
  }

  broke(error: MoorageError): void {
    this.owner.attempted();
    // Trying again would ask for the login again, for a stream that the server may not even have.
    if (error.code.startsWith('LOGIN_') && !this.hasOpened)
      this.remote.listener.log(error.message, 'protocol');
    else this.reconnect();
  }

  private reconnect(): void {
    this.position.ended();
    if (!this.isClosed) this.position.schedule(() => this.connect());
  }

  private connect(): void {
    const { remote, owner, position } = this;
    this.request = new HttpRequest(remote, streamPlan(remote.url, owner.headers, position.lastEventId), this);
  }
}
