import type { MoorageError } from '../../errors.js';
import type { Bytes } from '../../message/bytes.js';
import type { Head, HttpRequest, Recipient } from './http-request.js';
import { Reconnection } from './reconnection.js';
import type { Remote } from './remote.js';

/** A stream that belongs to no request: what comes on it goes straight to the link's listener. */
export abstract class ServerStream implements Recipient {
  readonly position = new Reconnection();
  protected request: HttpRequest | undefined;
  protected isClosed = false;

  constructor(protected readonly remote: Remote) {}

  abstract opened(head: Head): void;
  abstract complete(head: Head, body: Bytes): void;
  abstract broke(error: MoorageError): void;

  event(type: string, data: Bytes): void {
    const { remote } = this;
    if (type !== 'message' || this.isClosed) return;
    for (const message of remote.readEvent(data)) remote.listener.message(message);
  }

  oversized(id: number | undefined): void {
    const { listener } = this.remote;
    const error = this.remote.tooLarge();
    if (id === undefined) listener.log(error.message, 'protocol');
    else listener.failed(id, error);
  }

  close(): void {
    this.isClosed = true;
    this.position.stop();
    this.request?.abort();
  }
}
