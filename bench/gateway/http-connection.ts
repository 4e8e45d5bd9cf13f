import { connect, type Socket } from 'node:net';
import type { Part } from '../lines.js';
import { type HttpResponse, ResponseParser } from './response-parser.js';

export interface Endpoint {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  /** In place of POST. */
  readonly method?: string;
}

/** Every socket reads into this one buffer, and its parser copies what it keeps. */
const readBuffer = Buffer.allocUnsafe(1 << 20);

/** A keep-alive connection for one POST at a time. It uses a raw socket: node:http's client costs as much as a gateway. */
export class HttpConnection {
  readonly #socket: Socket;
  readonly #requestHead: string;
  readonly #parser = new ResponseParser();
  #waiter: { resolve(response: HttpResponse): void; reject(error: unknown): void } | undefined;
  #failure: unknown;

  constructor({ url, headers, method = 'POST' }: Endpoint) {
    this.#requestHead = [
      `${method} ${url.pathname}${url.search} HTTP/1.1`,
      `Host: ${url.host}`,
      'Accept: application/json, text/event-stream',
      'Content-Type: application/json',
      ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
      'Content-Length: ',
    ].join('\r\n');
    this.#socket = connect({
      host: url.hostname,
      port: Number(url.port),
      noDelay: true,
      onread: { buffer: readBuffer, callback: (length) => this.#receive(readBuffer.subarray(0, length)) },
    });
    this.#socket.on('error', (error) => this.#fail(error));
    this.#socket.on('close', () => this.#fail(new Error('the gateway closed the connection')));
  }

  /** The response's body is valid until the next POST. */
  post(body: string): Promise<HttpResponse> {
    this.#socket.write(`${this.#requestHead}${Buffer.byteLength(body)}\r\n\r\n${body}`);
    return this.#response();
  }

  postParts(body: readonly Part[]): Promise<HttpResponse> {
    const length = body.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
    this.#socket.cork();
    for (const part of [`${this.#requestHead}${length}\r\n\r\n`, ...body]) this.#socket.write(part);
    this.#socket.uncork();
    return this.#response();
  }

  stopReading(): void {
    this.#socket.pause();
  }

  resumeReading(): void {
    this.#socket.resume();
  }

  close(): void {
    this.#socket.destroy();
  }

  #response(): Promise<HttpResponse> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#waiter = { resolve, reject };
    });
  }

  #receive(bytes: Buffer): true {
    try {
      const response = this.#parser.push(bytes);
      if (response) this.#waiter?.resolve(response);
    } catch (error) {
      this.#fail(error);
    }
    return true;
  }

  #fail(error: unknown): void {
    this.#failure ??= error;
    this.#waiter?.reject(this.#failure);
  }
}
