import { MoorageError } from '../../errors.js';
import { type Bytes, toText } from '../../message/bytes.js';
import { type Head, HttpRequest } from './http-request.js';
import { streamPlan } from './reconnection.js';
import { type Remote, spelledOut } from './remote.js';
import { ServerStream } from './server-stream.js';

/** The stream of the 2024-11-05 transport. It names the URL for POSTs, carries every answer, and is the session. */
export class OldSseStream extends ServerStream {
  private hasEndpoint = false;

  /** `found` is called once, with the URL for POSTs or the reason why there is none. */
  constructor(
    remote: Remote,
    private readonly found: (endpoint: URL | MoorageError) => void,
  ) {
    super(remote);
    this.request = new HttpRequest(remote, streamPlan(remote.url, []), this);
  }

  opened(): void {}

  override event(type: string, data: Bytes): void {
    const { remote } = this;
    if (this.isClosed) return;
    if (this.hasEndpoint || type !== 'endpoint') {
      super.event(type, data);
      return;
    }
    const endpoint = URL.parse(toText(data), remote.url.href);
    if (endpoint?.origin === remote.url.origin) {
      this.hasEndpoint = true;
      remote.issued.session = [...endpoint.searchParams.values()].join('\n');
      this.found(endpoint);
    } else {
      const text = remote.say(`named an endpoint that is not on its own origin, ${remote.url.origin}`);
      this.broke(new MoorageError('BAD_RESPONSE', text));
    }
  }

  complete({ status }: Head, body: Bytes): void {
    const { remote } = this;
    this.broke(this.hasEndpoint ? remote.lost('ended its stream') : remote.httpError(status, body));
  }

  broke(error: MoorageError): void {
    if (this.isClosed) return;
    this.close();
    if (this.hasEndpoint) this.remote.listener.ended(spelledOut(error));
    else this.found(error);
  }
}
