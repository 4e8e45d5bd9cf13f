// The limit for a gateway on node:http: swap the id and forward to one echo server. No sessions, auth or checks.
import { spawn } from 'node:child_process';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { echoServerOf } from '../echo/tools.js';
import { lineBatcher, readLines } from '../lines.js';

const ID_KEY = Buffer.from('"id":');

const { command, args } = echoServerOf('dual');
const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
const send = lineBatcher(child.stdin);
const pending = new Map<number, { clientId: unknown; response: ServerResponse }>();
let lastId = 0;

function forward(message: { id?: unknown }, response: ServerResponse): void {
  if (message.id === undefined) {
    response.writeHead(202, { 'content-length': 0 }).end();
  } else {
    pending.set(++lastId, { clientId: message.id, response });
    message.id = lastId;
  }
  send(JSON.stringify(message));
}

// The echo server writes the id last.
readLines(child.stdout, (line) => {
  const idStart = line.lastIndexOf(ID_KEY) + ID_KEY.length;
  const id = Number.parseInt(line.toString('latin1', idStart), 10);
  const call = pending.get(id);
  if (!call) return;
  pending.delete(id);
  const tail = `${JSON.stringify(call.clientId)}}`;
  const length = idStart + Buffer.byteLength(tail);
  call.response.writeHead(200, { 'content-type': 'application/json', 'content-length': length }).cork();
  call.response.write(line.subarray(0, idStart));
  call.response.end(tail);
});

const server = createServer((request, response) => {
  let body = '';
  request.setEncoding('utf8');
  request.on('data', (text: string) => {
    body += text;
  });
  request.on('end', () => forward(JSON.parse(body), response));
});

server.listen(0, '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);
});
