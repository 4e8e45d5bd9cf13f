import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ListEntry } from '../../list.js';
import { jsonArray } from '../../message/bytes.js';
import { framed, joined, type Wire } from '../../message/rope.js';
import type { LimitError, Usage } from '../../routing/usage.js';
import type { Attachment, Responder } from '../../session/consumer.js';
import { RETRY_AFTER_SECONDS, statusOf } from '../limits/admission.js';
import { WriteBatch } from '../write-batch.js';
import type { OpenResponses, Sweep, Visited } from './open-responses.js';

/** How long a finished response may go without its client taking any of it. */
const UNREAD_LIMIT_MS = 60_000;
/** Clients of earlier revisions try to parse an event that has no data. */
const FIRST_VERSION_WITH_EMPTY_EVENTS = '2025-11-25';

const STREAM_HEADERS = {
  'Content-Type': 'text/event-stream',
  'Cache-Control': 'no-cache, no-transform',
  'X-Accel-Buffering': 'no',
};

export interface ResponseStyle {
  /** Only a legacy stream can be resumed. */
  readonly era: 'legacy' | 'modern' | 'old-sse';
  readonly canStream: boolean;
  readonly isBatch?: boolean;
  /** The version that a legacy client asked for. */
  readonly session?: { readonly protocolVersion: string };
  /** Counts what the client has yet to read of a finished response. */
  readonly usage?: Usage;
  /** For a stream that has no end of its own: the token that it lasts no longer than. */
  readonly pass?: { readonly validUntil: number } | undefined;
}

/** Something that gives a plain reply if it can, and opens a stream when asked. */
type Awaited = Attachment & { stream(): unknown };

export function acceptsStream(req: IncomingMessage): boolean {
  return req.headers.accept?.includes('text/event-stream') ?? false;
}

/** One HTTP response as a consumer: plain JSON if that will do, else server-sent events. */
export class HttpResponder implements Responder, Visited {
  readonly resumable: boolean;
  readonly canStream: boolean;
  private attachment: Attachment | undefined;
  private exchange: Awaited | undefined;
  private state: 'waiting' | 'streaming' | 'ended' = 'waiting';
  /** Whether nothing has happened since the last sweep. */
  private quiet = false;
  private unreadBytes = 0;
  private events: WriteBatch | undefined;
  private limit: LimitError | undefined;
  private sweep: Sweep | undefined;
  private sweepEntry: ListEntry<Visited> | undefined;

  constructor(
    private readonly res: ServerResponse,
    private readonly responses: OpenResponses,
    private readonly style: ResponseStyle,
  ) {
    this.resumable = style.era === 'legacy';
    this.canStream = style.canStream;
    responses.opened();
    const closed = (): void => {
      const dropped = this.state !== 'ended';
      this.state = 'ended';
      this.joinSweep(undefined);
      responses.closed();
      if (this.unreadBytes > 0) style.usage?.addBytes(-this.unreadBytes);
      this.unreadBytes = 0;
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

  /** A modern response keeps its status open for as long as it can go without a keep-alive. */
  await(exchange: Awaited): void {
    this.attachment = exchange;
    this.exchange = exchange;
    if (this.state === 'waiting' && this.canStream)
      this.joinSweep(this.resumable ? this.responses.waiting : this.responses.streaming);
  }

  limited(error: LimitError): void {
    this.limit = error;
  }

  reply(responses: readonly Wire[]): void {
    if (responses.length === 0) {
      // Every request was cancelled, and a cancelled request gets no response.
      if (this.canStream) this.res.writeHead(200, STREAM_HEADERS);
      else this.res.writeHead(202);
      this.end();
      return;
    }
    this.replyJson(200, this.style.isBatch ? jsonArray(responses.map(joined)) : (responses[0] as Wire));
  }

  write(bytes: Wire, eventId: string | undefined): boolean {
    const id = eventId === undefined || !this.resumable ? '' : `id: ${eventId}\n`;
    if (bytes) return this.writeEvent(framed(`${id}event: message\ndata: `, bytes, '\n\n'));
    const takesEmptyEvents = (this.style.session?.protocolVersion ?? '') >= FIRST_VERSION_WITH_EMPTY_EVENTS;
    return this.writeEvent(takesEmptyEvents ? `${id}data: \n\n` : ':\n\n');
  }

  /** `event` is whole, and in latin1. False if the stream is backed up. */
  writeEvent(event: Wire | string): boolean {
    if (this.state === 'ended') return true;
    this.events ??= this.beginStream();
    this.quiet = false;
    return this.events.write(event);
  }

  end(body?: Wire): void {
    if (this.state === 'ended') return;
    const { res } = this;
    this.state = 'ended';
    this.events?.flush();
    if (typeof body === 'object') body.writeTo(res);
    res.end(typeof body === 'string' ? body : undefined, 'latin1');
    this.unreadBytes = res.writableLength;
    if (this.unreadBytes > 0) this.style.usage?.addBytes(this.unreadBytes);
    if (res.socket?.writableLength) res.setTimeout(UNREAD_LIMIT_MS, () => res.destroy());
  }

  /** A quiet wait becomes a stream, and a quiet stream gets a keep-alive. */
  visit(): void {
    this.checkExpiry();
    const due = this.quiet;
    this.quiet = !due;
    if (!due) return;
    if (this.state === 'waiting') this.exchange?.stream();
    if (this.state !== 'ended' && this.res.writableLength === 0) this.writeEvent(': keep-alive\n\n');
  }

  checkExpiry(): void {
    const { pass } = this.style;
    if (!pass || this.state === 'ended' || Date.now() < pass.validUntil) return;
    this.attachment?.dropped();
    this.end();
  }

  protected replyJson(status: number, body: Wire): void {
    const { limit } = this;
    if (limit) this.res.setHeader('Retry-After', RETRY_AFTER_SECONDS);
    this.res.writeHead(limit ? statusOf(limit) : status, [
      'Content-Type',
      'application/json',
      'Content-Length',
      `${body.length}`,
    ]);
    this.end(body);
  }

  private joinSweep(sweep: Sweep | undefined): void {
    this.sweep?.members.remove(this.sweepEntry);
    this.sweep = sweep;
    this.sweepEntry = sweep?.add(this);
  }

  private beginStream(): WriteBatch {
    this.state = 'streaming';
    this.res.writeHead(200, STREAM_HEADERS);
    this.res.on('drain', () => this.attachment?.drained());
    this.joinSweep(this.responses.streaming);
    return new WriteBatch(this.res);
  }
}
