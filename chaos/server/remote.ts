import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { MODERN_VERSION, SERVERS, type Server } from '../servers.js';
import type { JournalWriter } from './journal.js';
import { Peer, type Reply } from './peer.js';

interface Session {
  site: string;
  /** The start of its latest request. */
  latest?: string;
  readonly peer: Peer;
  readonly responses: Set<ServerResponse>;
}

function event(res: ServerResponse, data: string, name = 'message'): void {
  if (!res.headersSent) res.writeHead(200, { 'Content-Type': 'text/event-stream' });
  res.write(`event: ${name}\ndata: ${data}\n\n`);
}

/** Plain JSON if the response comes first, else a stream. */
function replyOn(res: ServerResponse, faults: Reply['faults']): Reply {
  return {
    send: (message) => event(res, message),
    respond: (message) => {
      if (res.headersSent) res.end(`data: ${message}\n\n`);
      else res.writeHead(200, { 'Content-Type': 'application/json' }).end(message);
    },
    faults: { sever: () => !!res.destroy(), 'http-500': () => !!res.writeHead(500).end(), ...faults },
  };
}

/** Every remote server of every site, at `/SITE/SERVER`. */
export class RemoteServers {
  readonly #sessions = new Map<string, Session>();
  readonly #http = createServer({ keepAliveTimeout: 0 }, (req, res) => {
    // A body that breaks off is a request that was never made.
    text(req).then(
      (body) => this.#serve(req, body, res),
      () => res.destroy(),
    );
  });
  #peers = 0;

  constructor(readonly journal: JournalWriter) {}

  async listen(): Promise<string> {
    await once(this.#http.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#http.address() as AddressInfo).port}`;
  }

  /** The sessions that a site has opened and not ended. */
  sessionsOf(site: string): string[] {
    return [...this.#sessions].filter(([, session]) => session.site === site).map(([id]) => id);
  }

  describe(id: string): string {
    return `${id} (last heard: ${this.#sessions.get(id)?.latest})`;
  }

  /** Nobody will end this session, or is expected to. It still answers, in case that is a successor's. */
  excuse(id: string): void {
    const session = this.#sessions.get(id);
    if (session) session.site = '';
    setTimeout(() => this.forget(id), 120_000).unref();
  }

  forget(id: string): void {
    this.#sessions.get(id)?.peer.giveUpQuestions();
    this.#sessions.delete(id);
  }

  #serve(req: IncomingMessage, body: string, res: ServerResponse): void {
    const [, site = '', name, inPath] = (req.url as string).split('/');
    const server = SERVERS.find((each) => each.name === name) as Server;
    if (server.upstream === 'http-modern') {
      if (!this.#newPeer(server).receive(body, replyOn(res, {}))) res.writeHead(202).end();
      return;
    }
    const isOldSse = server.upstream === 'sse';
    const given = inPath ?? (req.headers['mcp-session-id'] as string | undefined);
    const opens = isOldSse ? req.method === 'GET' : body.includes('"initialize"');
    if (req.headers['mcp-protocol-version'] === MODERN_VERSION || !(given || opens)) {
      res.writeHead(isOldSse ? 405 : 400).end();
      return;
    }
    const id = given ?? this.#open(site, server);
    const session = this.#sessions.get(id);
    if (session) session.latest = `${req.method} ${body.slice(0, 80)}`;
    if (!session) res.writeHead(404).end();
    else if (isOldSse) this.#oldSse(id, session, req, body, res);
    else this.#streamable(id, session, req, body, res);
  }

  #streamable(id: string, session: Session, req: IncomingMessage, body: string, res: ServerResponse): void {
    session.responses.add(res.on('close', () => session.responses.delete(res)));
    res.setHeader('Mcp-Session-Id', id);
    if (req.method === 'GET') {
      res.writeHead(200, { 'Content-Type': 'text/event-stream' }).flushHeaders();
    } else if (req.method === 'DELETE') {
      this.forget(id);
      res.end();
    } else {
      const reply = replyOn(res, { crash: () => this.#crash(id, session), forget: () => this.forget(id) });
      if (!session.peer.receive(body, reply)) res.writeHead(202).end();
    }
  }

  #oldSse(id: string, session: Session, req: IncomingMessage, body: string, res: ServerResponse): void {
    if (req.method === 'GET') {
      session.responses.add(res.on('close', () => this.forget(id)));
      event(res, `${req.url}/${id}`, 'endpoint');
      return;
    }
    const [stream] = session.responses;
    const send = (message: string): void => event(stream as ServerResponse, message);
    res.writeHead(202).end();
    session.peer.receive(body, { send, respond: send, faults: { crash: () => this.#crash(id, session) } });
  }

  #crash(id: string, session: Session): true {
    for (const res of session.responses) res.destroy();
    this.forget(id);
    return true;
  }

  #open(site: string, server: Server): string {
    const peer = this.#newPeer(server);
    this.#sessions.set(peer.name, { site, peer, responses: new Set() });
    return peer.name;
  }

  #newPeer({ name, eras }: Server): Peer {
    return new Peer(`${name}-${++this.#peers}`, eras, this.journal);
  }
}
