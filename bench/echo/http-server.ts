// The echo server over Streamable HTTP. It prints its URL, and exits when its stdin closes.
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { echoParts, isModern, type Request, responseTo } from './answers.js';
import type { Era } from './handshake.js';
import { type EchoArguments, paddingOf } from './tools.js';

const era = process.argv[2] as Era;

function answerTo(request: Request): string {
  if (request.method !== 'tools/call' || request.params.name !== 'echo') return responseTo(request, era);
  const { text, padding } = request.params.arguments as EchoArguments;
  const [head, tail] = echoParts(request, text);
  return head + paddingOf(padding).text + tail;
}

/** As the official SDK's servers do by default: an event stream in the legacy era, and JSON in the modern one. */
function respond(request: Request, response: ServerResponse): void {
  if (request.id === undefined) {
    response.writeHead(202, { 'content-length': 0 }).end();
  } else if (isModern(request)) {
    response.setHeader('content-type', 'application/json').end(answerTo(request));
  } else {
    response.writeHead(200, { 'content-type': 'text/event-stream', 'mcp-session-id': 'echo' });
    response.end(`event: message\ndata: ${answerTo(request)}\n\n`);
  }
}

const server = createServer((request, response) => {
  if (request.method !== 'POST') {
    response.writeHead(405).end();
    return;
  }
  let body = '';
  request.setEncoding('utf8');
  request.on('data', (text: string) => {
    body += text;
  });
  request.on('end', () => respond(JSON.parse(body), response));
});

// A client's sockets sit idle during the others' turns.
server.keepAliveTimeout = 600_000;
server.listen(0, '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);
});
process.stdin.resume().on('end', () => process.exit());
