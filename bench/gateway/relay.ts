// The limit for a gateway on node:http: swap the id and forward. No auth or checks. Its arguments are a mode and a server.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { partBatcher } from '../lines.js';
import { BareLink, type Receiver, readJson, type Sent, serve } from './bare-link.js';
import { type ServerEntry, serverNames } from './server-entry.js';

const isIsolated = process.argv[2] === 'isolated';
const server: ServerEntry = JSON.parse(process.argv[3] ?? '');
/** By session if isolated, else by server. */
const links = new Map(isIsolated ? [] : serverNames(server).map((name) => [name, new BareLink(server)]));
let lastSession = 0;

const sessionOf = (request: IncomingMessage): string => request.headers['mcp-session-id'] as string;

function linkFor({ method, params }: Sent, request: IncomingMessage, response: ServerResponse): BareLink {
  let key = isIsolated ? sessionOf(request) : 'echo';
  if (isIsolated && method === 'initialize') {
    key = `${++lastSession}`;
    links.set(key, new BareLink(server));
    response.setHeader('mcp-session-id', key);
  } else if (server.copies && params?.name) {
    [key, params.name] = params.name.split('__') as [string, string];
  }
  return links.get(key) as BareLink;
}

function asJson(response: ServerResponse): Receiver {
  return (head, tail) => {
    const length = head.length + Buffer.byteLength(tail);
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': length }).cork();
    response.write(head);
    response.end(tail);
  };
}

function asStream(response: ServerResponse): Receiver {
  const send = partBatcher(response.writeHead(200, { 'content-type': 'text/event-stream' }));
  return (head, tail) => {
    send(`data: ${head}${tail}\n\n`);
    if (tail) setImmediate(() => response.end());
  };
}

serve((request, response) => {
  if (request.method === 'DELETE') {
    links.get(sessionOf(request))?.close();
    links.delete(sessionOf(request));
    response.writeHead(204).end();
    return;
  }
  readJson<Sent>(request, (message) => {
    const respond = message.params?._meta?.progressToken === undefined ? asJson : asStream;
    if (message.id === undefined) response.writeHead(202, { 'content-length': 0 }).end();
    linkFor(message, request, response).forward(message, respond(response));
  });
});
