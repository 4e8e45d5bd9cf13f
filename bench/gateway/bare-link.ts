import { spawn } from 'node:child_process';
import type { IncomingMessage, RequestListener } from 'node:http';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { lineBatcher, readLines } from '../lines.js';
import type { ServerEntry } from './server-entry.js';

export interface Sent {
  id?: unknown;
  method?: string;
  params?: { name?: string; _meta?: { progressToken?: number } };
}

/** Gets a line in two parts. Only a response has a tail: the client's id and what follows it. */
export type Receiver = (head: Buffer, tail: string) => void;

const ID_KEY = Buffer.from('"id":');
const TOKEN_KEY = Buffer.from('"progressToken":');
const METHOD_INITIAL = 'm'.charCodeAt(0);

/** What every bare relay does: swap the id and forward. It trusts the server to write the method first and the id last. */
export class BareLink {
  readonly close: () => void;
  readonly #send: (line: string) => void;
  readonly #pending = new Map<number, { clientId: unknown; receiver: Receiver; token: number | undefined }>();
  readonly #byToken = new Map<number, Receiver>();
  #lastId = 0;

  constructor({ command, args }: ServerEntry) {
    const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
    this.#send = lineBatcher(child.stdin);
    this.close = () => child.stdin.end();
    readLines(child.stdout, (line) =>
      line[2] === METHOD_INITIAL ? this.#progress(line) : this.#answer(line),
    );
  }

  forward(message: Sent, receiver: Receiver): void {
    if (message.id !== undefined) {
      const token = message.params?._meta?.progressToken;
      if (token !== undefined) this.#byToken.set(token, receiver);
      this.#pending.set(++this.#lastId, { clientId: message.id, receiver, token });
      message.id = this.#lastId;
    }
    this.#send(JSON.stringify(message));
  }

  #progress(line: Buffer): void {
    const start = line.indexOf(TOKEN_KEY) + TOKEN_KEY.length;
    this.#byToken.get(Number.parseInt(line.toString('latin1', start, start + 16), 10))?.(line, '');
  }

  #answer(line: Buffer): void {
    const idStart = line.lastIndexOf(ID_KEY) + ID_KEY.length;
    const id = Number.parseInt(line.toString('latin1', idStart), 10);
    const call = this.#pending.get(id);
    if (!call) return;
    this.#pending.delete(id);
    if (call.token !== undefined) this.#byToken.delete(call.token);
    call.receiver(line.subarray(0, idStart), `${JSON.stringify(call.clientId)}}`);
  }
}

export function readJson<T>(request: IncomingMessage, use: (body: T) => void): void {
  let body = '';
  request.setEncoding('utf8');
  request.on('data', (text: string) => {
    body += text;
  });
  request.on('end', () => use(JSON.parse(body)));
}

/** Listens on loopback, and prints the URL. */
export function serve(listener: RequestListener): void {
  const server = createServer(listener).listen(0, '127.0.0.1', () => {
    console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);
  });
}
