import type { ServerResponse } from 'node:http';
import type { ListEntry } from '../../list.js';
import { type Bytes, jsonArray } from '../../message/bytes.js';
import type { Attachment, Responder } from '../../session/consumer.js';
import type { Exchange } from '../../session/exchange.js';
import type { Session } from '../../session/session.js';
import type { OpenResponses, Sweep, Visited } from './open-responses.js';

/** Written but unsent bytes past which a stream counts as backed up. */
const BUFFER_BYTES = 256 * 1024;
/** How long a finished response may go without its client taking any of it. */
const UNREAD_LIMIT_MS = 60_000;
/** Clients of earlier revisions try to parse an event that has no data. */
const FIRST_VERSION_WITH_EMPTY_EVENTS = '2025-11-25';

const STREAM_HEADERS = {
  'Content-Type': 'text/event-stream',
  'Cache-Control': 'no-cache, no-transform',
  'X-Accel-Buffering': 'no',
};

/** One HTTP response as a session's consumer: plain JSON if that will do, else server-sent events. */
export class HttpResponder implements Responder, Visited {
  readonly resumable = true;
  private attachment: Attachment | undefined;
  private exchange: Exchange | undefined;
  private state: 'waiting' | 'streaming' | 'ended' = 'waiting';
  /** Whether nothing has happened since the last sweep. */
  private quiet = false;
  private sweep: Sweep | undefined;
  private sweepEntry: ListEntry<Visited> | undefined;

  constructor(
    private readonly res: ServerResponse,
    private readonly session: Session,
    private readonly responses: OpenResponses,
    readonly canStream: boolean,
    private readonly isBatch: boolean,
  ) {
    responses.opened();
    const closed = (): void => {
      const dropped = this.state !== 'ended';
      this.state = 'ended';
      this.joinSweep(undefined);
      responses.closed();
      if (dropped) this.attachment?.dropped();
    };
    res.on('close', closed);
    // A pipelined response hears of its socket's end only once its turn has come.
    if (!res.socket) {
      const { socket } = res.req;
      socket.setMaxListeners(0).once('close', closed);
      res.once('socket', () => socket.off('close', closed));
    }
  }

  get hasBegun(): boolean {
    return this.res.headersSent;
  }

  follow(attachment: Attachment): void {
    this.attachment = attachment;
  }

  await(exchange: Exchange): void {
    this.attachment = exchange;
    this.exchange = exchange;
    if (this.state === 'waiting' && this.canStream) this.joinSweep(this.responses.waiting);
  }

  reply(responses: readonly Bytes[]): void {
    if (responses.length === 0) {
      // Every request was cancelled, and a cancelled request gets no response.
      if (this.canStream) this.res.writeHead(200, STREAM_HEADERS);
      else this.res.writeHead(202);
      this.end();
      return;
    }
    const body = this.isBatch ? jsonArray(responses) : (responses[0] as Bytes);
    this.res.writeHead(200, ['Content-Type', 'application/json', 'Content-Length', `${body.length}`]);
    this.end(body);
  }

  write(bytes: Bytes, eventId: string | undefined): boolean {
    if (this.state === 'ended') return true;
    if (this.state === 'waiting') this.beginStream();
    this.quiet = false;
    const id = eventId === undefined ? '' : `id: ${eventId}\n`;
    let event = `${id}event: message\ndata: ${bytes}\n\n`;
    if (!bytes)
      event = this.session.protocolVersion >= FIRST_VERSION_WITH_EMPTY_EVENTS ? `${id}data: \n\n` : ':\n\n';
    return this.res.write(event, 'latin1') || this.res.writableLength < BUFFER_BYTES;
  }

  end(body?: Bytes): void {
    if (this.state === 'ended') return;
    const { res } = this;
    this.state = 'ended';
    res.end(body, 'latin1');
    if (res.socket?.writableLength) res.setTimeout(UNREAD_LIMIT_MS, () => res.destroy());
  }

  /** A quiet wait becomes a stream, and a quiet stream gets a keep-alive. */
  visit(): void {
    const due = this.quiet;
    this.quiet = !due;
    if (!due) return;
    if (this.state === 'waiting') this.exchange?.stream();
    else if (this.state === 'streaming' && this.res.writableLength === 0) this.res.write(': keep-alive\n\n');
  }

  private joinSweep(sweep: Sweep | undefined): void {
    this.sweep?.members.remove(this.sweepEntry);
    this.sweep = sweep;
    this.sweepEntry = sweep?.add(this);
  }

  private beginStream(): void {
    this.state = 'streaming';
    this.res.writeHead(200, STREAM_HEADERS);
    this.res.on('drain', () => this.attachment?.drained());
    this.joinSweep(this.responses.streaming);
  }
}
