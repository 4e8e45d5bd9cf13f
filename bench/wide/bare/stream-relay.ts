// The limit for old SSE and the browser API: each POST gets a 202, and one stream carries the answers.
import { BareLink, type Receiver, readJson, type Sent, serve } from '../../gateway/bare-link.js';
import { partBatcher } from '../../lines.js';
import { inParts } from './parts.js';

const isBrowser = process.argv[2] === 'browser';
const link = new BareLink(JSON.parse(process.argv[3] ?? ''));
let receiver: Receiver;

serve((request, response) => {
  if (request.method === 'GET') {
    const send = partBatcher(response.writeHead(200, { 'content-type': 'text/event-stream' }));
    send(isBrowser ? ':\n\n' : 'event: endpoint\ndata: /sse\n\n');
    receiver = isBrowser ? inParts(send, 'data: {"data":', '}\n\n') : inParts(send, 'data: ', '\n\n');
  } else if (request.url?.endsWith('/connect')) {
    response.end('{"sessionId":"1"}');
  } else {
    readJson<Sent & { message?: Sent }>(request, (body) => {
      link.forward(body.message ?? body, receiver);
      response.writeHead(202, { 'content-length': 0 }).end();
    });
  }
});
