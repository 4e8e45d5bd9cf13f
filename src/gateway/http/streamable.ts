import { LEGACY_VERSIONS } from '../../message/era.js';
import type { Message } from '../../message/message.js';
import type { Core } from '../../session/core.js';
import type { Session } from '../../session/session.js';
import { admit } from '../limits/admission.js';
import type { Replicas } from '../replicas.js';
import { findSession, openSession, type Visit } from '../visit.js';
import { accepted } from './accepted.js';
import { readBody } from './body.js';
import { claimsModern, isModernPost, postModern } from './modern.js';
import type { OpenResponses } from './open-responses.js';
import { refuse } from './refusal.js';
import { acceptsStream, HttpResponder } from './responder.js';

function isRequest(message: Message): boolean {
  return message.kind === 'request';
}

function isInitialize(message: Message): boolean {
  return message.method === 'initialize' && message.kind === 'request';
}

/** The Streamable HTTP front, with sessions for clients of the legacy era. */
export class StreamableFront {
  constructor(
    private readonly core: Core,
    private readonly responses: OpenResponses,
    private readonly replicas: Replicas | undefined,
  ) {}

  handle(visit: Visit): void {
    const { req, res, endpoint } = visit;
    if (req.method === 'POST') {
      readBody(visit, endpoint.settings.maxMessageBytes, (body) => {
        // A client that is already gone gets no `close` event, and would hold what it asked for for good.
        const isGone = res.destroyed || req.socket.destroyed;
        if (isGone && [body].flat().some(isRequest)) return;
        if (!Array.isArray(body) && isModernPost(req, body))
          postModern(visit, body, this.responses, this.replicas);
        else if (this.replicas) this.replicas.legacy(visit, body, () => this.post(visit, body));
        else this.post(visit, body);
      });
    } else if (req.method !== 'GET' && req.method !== 'DELETE') {
      refuse(res, 405, 'Use POST, GET or DELETE', { headers: { Allow: 'POST, GET, DELETE' } });
    } else if (!req.headers['mcp-session-id'] && claimsModern(req)) {
      refuse(res, 405, 'The modern era has only POST', { headers: { Allow: 'POST' } });
    } else {
      const serve = (): void => (req.method === 'GET' ? this.get(visit) : this.delete(visit));
      if (this.replicas) this.replicas.legacy(visit, undefined, serve);
      else serve();
    }
  }

  private post(visit: Visit, body: Message | Message[]): void {
    const { req, res } = visit;
    const isBatch = Array.isArray(body);
    if (isBatch && body.some(isInitialize)) {
      refuse(res, 400, 'initialize must not be part of a batch');
      return;
    }
    const opens = !isBatch && isInitialize(body);
    const messages = isBatch ? body : [body];
    const found = opens ? undefined : this.find(visit);
    if (!(opens || found) || !admit(visit, messages, found?.state !== 'live')) return;
    const session = found ?? openSession(this.core, visit, 'http');
    if (!session) return;
    if (!messages.some(isRequest)) {
      session.receive(messages);
      accepted(res);
      return;
    }
    const responder = new HttpResponder(res, this.responses, {
      era: 'legacy',
      canStream: acceptsStream(req),
      isBatch,
      session,
      usage: visit.account,
    });
    if (opens) {
      res.setHeader('Mcp-Session-Id', session.id);
      // A client that leaves before it has the session's id can never come back to it.
      res.on('close', () => responder.hasBegun || session.end('client'));
    }
    responder.await(session.exchange(messages, responder));
  }

  private get(visit: Visit): void {
    const { req, res } = visit;
    const session = this.find(visit);
    if (!session) return;
    if (!acceptsStream(req)) {
      refuse(res, 406, 'A GET must accept text/event-stream');
      return;
    }
    if (!admit(visit, [], session.state !== 'live')) return;
    const responder = new HttpResponder(res, this.responses, {
      era: 'legacy',
      canStream: true,
      session,
      pass: visit.principal,
    });
    const lastEventId = req.headers['last-event-id'] as string | undefined;
    const attachment = lastEventId ? session.resume(lastEventId, responder) : session.listen(responder);
    if (attachment === 'unknown') refuse(res, 400, 'Last-Event-ID names no event of this session');
    else if (attachment === 'finished') res.writeHead(204).end();
    else responder.follow(attachment);
  }

  private delete(visit: Visit): void {
    const session = this.find(visit);
    if (!session) return;
    session.end('client');
    visit.res.writeHead(200, ['Content-Length', '0']).end();
  }

  private find(visit: Visit): Session | undefined {
    const { req, res } = visit;
    const id = req.headers['mcp-session-id'] as string | undefined;
    if (!id) {
      refuse(
        res,
        400,
        'The Mcp-Session-Id header is missing. Send initialize first, and use the id in its response',
      );
      return undefined;
    }
    const session = findSession(this.core, visit, 'http', id);
    const version = req.headers['mcp-protocol-version'] as string | undefined;
    if (!session || !version || version === session.protocolVersion || LEGACY_VERSIONS.includes(version))
      return session;
    refuse(res, 400, `MCP-Protocol-Version must be one of ${LEGACY_VERSIONS.join(', ')}`);
    return undefined;
  }
}
