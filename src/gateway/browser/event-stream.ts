import type { AuthChallenge, LogLine, StreamEvent } from '../../browser/wire.js';
import { encodeJson } from '../../message/bytes.js';
import { framed, type Wire } from '../../message/rope.js';
import type { BrowserSession } from '../../session/browser-session.js';
import type { Attachment, Consumer, Topic } from '../../session/consumer.js';
import type { OpenResponses } from '../http/open-responses.js';
import { HttpResponder } from '../http/responder.js';
import type { Visitor } from '../visit.js';

/** One session's share of a stream. */
class Seat implements Consumer {
  readonly resumable = true;
  attachment: Attachment | undefined;
  hasSeenTerminal = false;

  constructor(
    private readonly stream: EventStream,
    readonly session: BrowserSession,
    private readonly challenge: AuthChallenge | undefined,
  ) {}

  write(bytes: Wire, eventId: string | undefined, topic?: Topic): boolean {
    const { stream, session, challenge } = this;
    if (topic === 'transport_error') this.hasSeenTerminal = true;
    if (bytes) return stream.write(session.id, topic ?? 'message', bytes, eventId);
    return stream.write(session.id, 'attached', encodeJson({ challenge }), eventId);
  }

  missed(dropped: number, line: string): void {
    const log: LogLine = { source: 'moorage', line, dropped };
    this.stream.write(this.session.id, 'stdio_log', encodeJson(log), undefined);
  }

  end(): void {
    this.stream.unseat(this);
  }
}

/** The response to a GET of the events, for one session or, if `isShared`, for several. */
export class EventStream implements Attachment {
  private readonly responder: HttpResponder;
  private readonly seats = new Set<Seat>();
  private isSeating = true;

  constructor(
    { res, principal }: Visitor,
    responses: OpenResponses,
    private readonly isShared: boolean,
  ) {
    this.responder = new HttpResponder(res, responses, { era: 'legacy', canStream: true, pass: principal });
    this.responder.follow(this);
  }

  /** False if the session has nothing to say after `lastEventId`, now or ever. */
  seat(
    session: BrowserSession,
    lastEventId: string | undefined,
    challenge: AuthChallenge | undefined,
  ): boolean {
    const seat = new Seat(this, session, challenge);
    this.seats.add(seat);
    const attachment = lastEventId ? session.resume(lastEventId, seat) : session.listen(seat);
    if (typeof attachment === 'object') {
      seat.attachment = attachment;
      return true;
    }
    this.seats.delete(seat);
    if (attachment === 'finished') session.end('client');
    return false;
  }

  /** Every session has been seated. From now on the response ends with the last of them. */
  ready(): void {
    this.isSeating = false;
    if (this.seats.size === 0) this.responder.end();
  }

  write(sessionId: string, type: StreamEvent['type'], data: Wire, eventId: string | undefined): boolean {
    const id = eventId === undefined ? '' : `id: ${eventId}\n`;
    if (!this.isShared && (type === 'attached' || type === 'auth_settled'))
      return this.responder.writeEvent(`${id}\n`);
    // A result is passed on unread. With Moorage's own keys last, a malformed one cannot override them.
    const session = this.isShared ? `,"sessionId":"${sessionId}"` : '';
    return this.responder.writeEvent(
      framed(`${id}event: ${type}\ndata: {"data":`, data, `,"type":"${type}"${session}}\n\n`),
    );
  }

  unseat(seat: Seat): void {
    if (!this.seats.delete(seat)) return;
    const { session, hasSeenTerminal } = seat;
    // A page replaces a shared stream whenever it adds a session, so there a write is no proof of delivery.
    if (hasSeenTerminal && !this.isShared) session.end('client');
    // Another stream has taken this session. Only the end of this one can tell its reader so.
    if (!hasSeenTerminal && session.state !== 'ended') this.dropped();
    if (this.seats.size === 0 && !this.isSeating) this.responder.end();
  }

  drained(): void {
    for (const { attachment } of this.seats) attachment?.drained();
  }

  dropped(): void {
    const seats = [...this.seats];
    this.seats.clear();
    for (const { attachment } of seats) attachment?.dropped();
  }
}
