import { connect, type Socket } from 'node:net';
import { type HttpResponse, ResponseParser } from './response-parser.js';

export interface Endpoint {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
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

  constructor({ url, headers }: Endpoint) {
    this.#requestHead = [
      `POST ${url.pathname} HTTP/1.1`,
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
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#waiter = { resolve, reject };
      this.#socket.write(`${this.#requestHead}${Buffer.byteLength(body)}\r\n\r\n${body}`);
    });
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
