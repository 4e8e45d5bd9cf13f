import type { ServerResponse } from 'node:http';
import { MAX_SESSIONS_PER_STREAM } from '../../browser/wire.js';
import { type ErrorCode, MoorageError, RPC_CODES } from '../../errors.js';
import { isLoopback } from '../../loopback.js';
import type { Bytes } from '../../message/bytes.js';
import type { JsonObject } from '../../message/json.js';
import { InvalidMessage } from '../../message/read.js';
import { BrowserSession } from '../../session/browser-session.js';
import type { Core } from '../../session/core.js';
import { FIRST_EVENT_ID, parseEventId } from '../../session/event-id.js';
import { claimSession } from '../auth/session-owner.js';
import { accepted } from '../http/accepted.js';
import { readBytes } from '../http/body.js';
import { keepsUp } from '../http/keeps-up.js';
import type { OpenResponses } from '../http/open-responses.js';
import { refuse } from '../http/refusal.js';
import { admit } from '../limits/admission.js';
import { queryOf } from '../paths.js';
import type { Replicas } from '../replicas.js';
import { ownership, type Visitor } from '../visit.js';
import { EventStream } from './event-stream.js';
import { guestDefinition, guestRefusal } from './guest.js';
import { deliveryIn, fieldsIn, textIn } from './input.js';
import { Logins } from './logins.js';

/** The limit on a body without a message, and the room for what surrounds a message. */
const SMALL_BODY_BYTES = 256 * 1024;
const ROUTE = /^\/api\/mcp\/(connect|send|events|disconnect|login)(?:\?|$)/;
const PLACE = /^([\w-]{1,64})(?::(.+))?$/;
const STATUSES: Partial<Record<ErrorCode, number>> = {
  UNKNOWN_SERVER: 404,
  SESSION_ENDED: 404,
  MESSAGE_TOO_LARGE: 413,
  OVERLOADED: 429,
  CLOSED: 503,
};

export interface Exposure {
  readonly needsToken: boolean;
  readonly isOnLoopback: boolean;
}

function reply(res: ServerResponse, body: object): void {
  res
    .writeHead(200, { 'Content-Type': 'application/json', 'Cache-Control': 'no-store' })
    .end(JSON.stringify(body));
}

function refusing(res: ServerResponse, act: () => void): void {
  try {
    act();
  } catch (error) {
    if (error instanceof InvalidMessage) refuse(res, 400, error.message, { rpcCode: error.rpcCode });
    else if (!(error instanceof MoorageError)) throw error;
    else refuse(res, STATUSES[error.code] ?? 400, error.message, { rpcCode: RPC_CODES[error.code] });
  }
}

function checkedEventId(eventId: string): string {
  if (parseEventId(eventId)?.stream === 0) return eventId;
  throw new MoorageError('INVALID_ARGUMENT', 'The last event id is not one that this route gives out');
}

/** The front for web pages: POSTs speak, and a GET carries all that one session or several hear. */
export class BrowserFront {
  readonly logins: Logins;

  constructor(
    private readonly core: Core,
    private readonly responses: OpenResponses,
    private readonly exposure: Exposure,
    private readonly replicas: Replicas | undefined,
  ) {
    this.logins = new Logins(replicas);
  }

  handle(visitor: Visitor): void {
    const { req, res } = visitor;
    const route = ROUTE.exec(req.url as string)?.[1];
    const method = route === 'events' ? 'GET' : 'POST';
    if (!route)
      refuse(res, 404, 'No such route. Under /api/mcp are connect, send, events, disconnect and login');
    else if (req.method !== method) refuse(res, 405, `Use ${method}`, { headers: { Allow: method } });
    else if (route === 'events') refusing(res, () => this.events(visitor));
    else {
      const isSmall = route !== 'send' || Number(req.headers['content-length']) <= SMALL_BODY_BYTES;
      const limit = SMALL_BODY_BYTES + (isSmall ? 0 : this.largestMessage());
      const limitName = route === 'send' ? "any server's maxMessageBytes allows" : 'this route allows';
      readBytes(visitor, limit, limitName, (body) => refusing(res, () => this.post(route, visitor, body)));
    }
  }

  private post(route: string, visitor: Visitor, body: Bytes): void {
    if (route === 'send') {
      const delivery = deliveryIn(body);
      this.atOwner(visitor, delivery.sessionId, body, () => this.send(visitor, delivery));
      return;
    }
    const { req, res, principal } = visitor;
    const fields = fieldsIn(body);
    if (route === 'connect') {
      this.atOwner(visitor, undefined, body, () => this.connect(visitor, fields));
    } else if (route === 'disconnect') {
      const id = textIn(fields, 'sessionId');
      this.atOwner(visitor, id, body, () => {
        this.find(visitor, id)?.end('client');
        reply(res, { ok: true });
      });
    } else {
      const state = textIn(fields, 'state');
      const setReturn = (): void => {
        this.logins.setReturn(req, principal, state, textIn(fields, 'returnTo'));
        reply(res, { ok: true });
      };
      if (this.replicas) this.replicas.login(visitor, state, body, () => refusing(res, setReturn));
      else setReturn();
    }
  }

  /** Runs `act` unless another replica has the session. */
  private atOwner(visitor: Visitor, id: string | undefined, body: Bytes | undefined, act: () => void): void {
    if (this.replicas) this.replicas.browser(visitor, id, body, () => refusing(visitor.res, act));
    else act();
  }

  private connect(visitor: Visitor, fields: JsonObject): void {
    const { req, res, principal } = visitor;
    const { servers, config } = this.core;
    if ('server' in fields === 'config' in fields)
      throw new MoorageError('INVALID_ARGUMENT', 'The body needs either "server" or "config"');
    const name = 'server' in fields ? textIn(fields, 'server') : undefined;
    const refusal = name === undefined && this.guestRefusal(visitor);
    if (refusal) {
      refuse(res, 403, refusal);
      return;
    }
    if (!admit(visitor, [], true)) return;
    const guest = name === undefined ? guestDefinition(fields.config, config) : undefined;
    const annex = guest && servers.annex({ ...config, servers: [guest], unavailable: [] });
    const server = annex?.all[0] ?? servers.get(name as string, principal);
    const release = (): void => void annex?.drain(Infinity);
    try {
      const onAuthorize = this.logins.hookFor(req, () => session);
      const origin = { front: 'browser', ...ownership(visitor), onAuthorize, onEnd: release };
      const session = this.core.openSession(server, origin) as BrowserSession;
      reply(res, { sessionId: session.id });
    } catch (error) {
      release();
      throw error;
    }
  }

  private guestRefusal({ req, principal }: Visitor): string | undefined {
    const { needsToken, isOnLoopback } = this.exposure;
    const isLocal = isOnLoopback && isLoopback((req.headers.host as string).replace(/:\d+$/, ''));
    return guestRefusal({ principal, hasToken: needsToken, isLocal }, this.core.config);
  }

  private send(visitor: Visitor, { sessionId, key, message }: ReturnType<typeof deliveryIn>): void {
    const session = this.get(visitor, sessionId);
    const { maxMessageBytes } = session.endpoint.settings;
    if (message.bytes.length > maxMessageBytes)
      throw new MoorageError(
        'MESSAGE_TOO_LARGE',
        `The message is larger than maxMessageBytes (${maxMessageBytes})`,
      );
    // A repeat is never refused, since its original has run.
    if (key === undefined || !session.hasTaken(key)) {
      if (!keepsUp(session, [message], visitor.res) || !admit(visitor, [message], false)) return;
      if (key !== undefined) session.took(key);
      session.receive([message]);
    }
    accepted(visitor.res);
  }

  private events(visitor: Visitor): void {
    const query = queryOf(visitor.req);
    const [sessionId, sessions] = [query.get('sessionId'), query.get('sessions')];
    if (sessions) this.eventsOfSeveral(visitor, sessions.split(','));
    else if (sessionId)
      this.atOwner(visitor, sessionId, undefined, () =>
        this.eventsOfOne(visitor, this.get(visitor, sessionId)),
      );
    else throw new MoorageError('INVALID_ARGUMENT', 'The query needs "sessionId" or "sessions"');
  }

  private eventsOfOne(visitor: Visitor, session: BrowserSession): void {
    const { req, res } = visitor;
    const header = req.headers['last-event-id'] as string | undefined;
    const lastEventId = header && checkedEventId(header);
    const stream = new EventStream(visitor, this.responses, false);
    if (stream.seat(session, lastEventId, undefined)) stream.ready();
    else res.writeHead(204).end();
  }

  private eventsOfSeveral(visitor: Visitor, places: readonly string[]): void {
    if (places.length > MAX_SESSIONS_PER_STREAM)
      throw new MoorageError(
        'INVALID_ARGUMENT',
        `A stream carries at most ${MAX_SESSIONS_PER_STREAM} sessions`,
      );
    const cursors = new Map<string, string>();
    for (const place of places) {
      const [, id, lastEventId = FIRST_EVENT_ID] = PLACE.exec(place) ?? [];
      if (!id) throw new MoorageError('INVALID_ARGUMENT', '"sessions" must be a list of ID or ID:LAST');
      cursors.set(id, checkedEventId(lastEventId));
    }
    if (this.replicas) this.replicas.browserEvents(visitor, cursors, () => this.seatAll(visitor, cursors));
    else this.seatAll(visitor, cursors);
  }

  private seatAll(visitor: Visitor, cursors: ReadonlyMap<string, string>): void {
    const stream = new EventStream(visitor, this.responses, true);
    for (const [id, lastEventId] of cursors) {
      const session = this.find(visitor, id);
      if (!session || !stream.seat(session, lastEventId, this.logins.challengeOf(session)))
        stream.write(id, 'unknown_session', '{}' as Bytes, undefined);
    }
    stream.ready();
  }

  /** An id is no credential: another principal's names nothing. */
  private find({ principal }: Visitor, id: string): BrowserSession | undefined {
    const session = this.core.sessions.get(id);
    return session instanceof BrowserSession && claimSession(session, principal) ? session : undefined;
  }

  private get(visitor: Visitor, id: string): BrowserSession {
    const session = this.find(visitor, id);
    if (session) return session;
    throw new MoorageError(
      'SESSION_ENDED',
      'This session has ended or never existed. Connect to start a new one',
    );
  }

  private largestMessage(): number {
    return Math.max(0, ...this.core.servers.running.map(({ settings }) => settings.maxMessageBytes));
  }
}
