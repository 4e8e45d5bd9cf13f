import type { IncomingMessage, ServerResponse } from 'node:http';
import { RPC_CODES } from '../../errors.js';
import type { Message } from '../../message/message.js';
import type { Server } from '../../routing/server.js';
import type { Core } from '../../session/core.js';
import type { Session } from '../../session/session.js';
import { readBody } from './body.js';
import type { OpenResponses } from './open-responses.js';
import { refuse } from './refusal.js';
import { HttpResponder } from './responder.js';

const LEGACY_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];

function acceptsStream(req: IncomingMessage): boolean {
  return req.headers.accept?.includes('text/event-stream') ?? false;
}

function isInitialize(message: Message): boolean {
  return message.method === 'initialize' && message.kind === 'request';
}

/** The Streamable HTTP front, for clients of the legacy era. */
export class StreamableFront {
  constructor(
    private readonly core: Core,
    private readonly responses: OpenResponses,
  ) {}

  handle(req: IncomingMessage, res: ServerResponse, server: Server): void {
    if (req.method === 'POST') {
      readBody(req, res, server.settings.maxMessageBytes, (body) => this.post(req, res, server, body));
    } else if (req.method === 'GET') {
      this.get(req, res, server);
    } else if (req.method === 'DELETE') {
      this.delete(req, res, server);
    } else {
      refuse(res, 405, 'Use POST, GET or DELETE', { headers: { Allow: 'POST, GET, DELETE' } });
    }
  }

  private post(req: IncomingMessage, res: ServerResponse, server: Server, body: Message | Message[]): void {
    const isBatch = Array.isArray(body);
    if (isBatch && body.some(isInitialize)) {
      refuse(res, 400, 'initialize must not be part of a batch');
      return;
    }
    const opens = !isBatch && isInitialize(body);
    const session = opens ? this.open(res, server) : this.find(req, res, server);
    if (!session) return;
    const messages = isBatch ? body : [body];
    if (!messages.some((message) => message.kind === 'request')) {
      session.receive(messages);
      res.writeHead(202, ['Content-Length', '0']).end();
      return;
    }
    // A client that is already gone gets no `close` event, and would hold its session for good.
    if (res.destroyed || req.socket.destroyed) {
      if (opens) session.end('client');
      return;
    }
    const responder = new HttpResponder(res, session, this.responses, acceptsStream(req), isBatch);
    // A client that leaves before it has the session's id can never come back to it.
    if (opens) res.on('close', () => responder.hasBegun || session.end('client'));
    responder.await(session.exchange(messages, responder));
  }

  private get(req: IncomingMessage, res: ServerResponse, server: Server): void {
    const session = this.find(req, res, server);
    if (!session) return;
    if (!acceptsStream(req)) {
      refuse(res, 406, 'A GET must accept text/event-stream');
      return;
    }
    const responder = new HttpResponder(res, session, this.responses, true, false);
    const lastEventId = req.headers['last-event-id'] as string | undefined;
    const attachment = lastEventId ? session.resume(lastEventId, responder) : session.listen(responder);
    if (attachment === 'unknown') refuse(res, 400, 'Last-Event-ID names no event of this session');
    else if (attachment === 'finished') res.writeHead(204).end();
    else responder.follow(attachment);
  }

  private delete(req: IncomingMessage, res: ServerResponse, server: Server): void {
    const session = this.find(req, res, server);
    if (!session) return;
    session.end('client');
    res.writeHead(200, ['Content-Length', '0']).end();
  }

  private open(res: ServerResponse, server: Server): Session | undefined {
    if (this.core.servers.isClosed) {
      refuse(res, 503, 'Moorage is shutting down', {
        rpcCode: RPC_CODES.CLOSED,
        headers: { 'Retry-After': '1' },
      });
      return undefined;
    }
    const session = this.core.openSession(server);
    res.setHeader('Mcp-Session-Id', session.id);
    return session;
  }

  private find(req: IncomingMessage, res: ServerResponse, server: Server): Session | undefined {
    const id = req.headers['mcp-session-id'] as string | undefined;
    const version = req.headers['mcp-protocol-version'] as string | undefined;
    const session = id ? this.core.sessions.get(id) : undefined;
    if (!id) {
      refuse(
        res,
        400,
        'The Mcp-Session-Id header is missing. Send initialize first, and use the id in its response',
      );
    } else if (session?.server !== server) {
      refuse(res, 404, 'This session has ended or never existed. Send initialize to start a new one', {
        rpcCode: RPC_CODES.SESSION_ENDED,
      });
    } else if (version && version !== session.protocolVersion && !LEGACY_VERSIONS.includes(version)) {
      refuse(res, 400, `MCP-Protocol-Version must be one of ${LEGACY_VERSIONS.join(', ')}`);
    } else {
      return session;
    }
    return undefined;
  }
}
