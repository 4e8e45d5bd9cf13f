// The test server over Streamable HTTP at /mcp, and over the old SSE transport at /sse.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { encode, Peer } from './peer.js';

const open = (res) => res.writeHead(200, { 'Content-Type': 'text/event-stream' }).flushHeaders();
const write = (res, message) => res.write(`event: message\ndata: ${encode(message)}\n\n`);

/** Plain JSON if the response comes first, else a stream. */
const replyOn = (res) => (message) => {
  if (!message.method && !res.headersSent) {
    const status = message.error?.code === -32022 ? 400 : 200;
    return res.writeHead(status, { 'Content-Type': 'application/json' }).end(encode(message));
  }
  if (!res.headersSent) open(res);
  write(res, message);
  if (!message.method) res.end();
};

export function httpServer(options) {
  const sessions = new Map();
  const stateless = new Peer(options, () => {});

  function openSession(stream) {
    const session = { id: randomUUID(), stream, backlog: [] };
    session.peer = new Peer(options, (message) =>
      session.stream ? write(session.stream, message) : session.backlog.push(message),
    );
    sessions.set(session.id, session);
    return session;
  }

  async function oldSse(req, res, id) {
    if (req.method === 'GET') {
      open(res);
      return res.write(`event: endpoint\ndata: /sse?id=${openSession(res).id}\n\n`);
    }
    if (!sessions.has(id)) return res.writeHead(405).end();
    sessions.get(id).peer.receive(await json(req));
    res.writeHead(202).end();
  }

  function modern(message, res) {
    if (options.probeStatus) return res.writeHead(options.probeStatus).end();
    // Requests of several connections meet in one peer, so each gets a key of its own there.
    const key = randomUUID();
    const reply = replyOn(res);
    res.on('close', () => res.writableEnded || stateless.running.get(key)?.abort());
    stateless.receive({ ...message, id: key }, (sent) =>
      reply(JSON.parse(JSON.stringify(sent).replaceAll(`"${key}"`, JSON.stringify(message.id)))),
    );
  }

  async function streamable(req, res) {
    const message = req.method === 'POST' ? await json(req) : undefined;
    if (req.headers['mcp-protocol-version'] === '2026-07-28') return modern(message, res);
    const session =
      message?.method === 'initialize' ? openSession() : sessions.get(req.headers['mcp-session-id']);
    if (!session) return res.writeHead(400).end();
    res.setHeader('Mcp-Session-Id', session.id);
    if (req.method === 'GET') {
      open(res);
      session.stream = res;
      for (const waiting of session.backlog.splice(0)) write(res, waiting);
      return;
    }
    if (message) session.peer.receive(message, replyOn(res));
    if (!message?.method || message.id === undefined) res.writeHead(202).end();
  }

  return createServer((req, res) => {
    const { pathname, searchParams } = new URL(req.url, 'http://localhost');
    if (pathname === '/sse') oldSse(req, res, searchParams.get('id'));
    else streamable(req, res);
  });
}
