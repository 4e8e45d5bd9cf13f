import { Agent, type ClientRequest, type IncomingMessage, request } from 'node:http';
import { createParser, type EventSourceMessage } from 'eventsource-parser';

export interface Door {
  readonly port: number;
  readonly token: string;
  /** Once the gateway is gone, its port may be another program's. */
  isGone(): boolean;
}

export interface Listener {
  head?(response: IncomingMessage): void;
  event?(event: EventSourceMessage): void;
  eventId?(id: string): void;
  /** The response is over. `status` is 0 if it broke off, and `body` then says why. */
  end(status: number, body: string): void;
}

export interface Exchange {
  /** Its listener hears nothing more. */
  abort(): void;
}

export type Headers = Record<string, string>;

/** The sockets of one client. */
export class Http {
  readonly #agent = new Agent({ keepAlive: true });
  readonly #streams = new Set<IncomingMessage>();
  #isReading = true;
  #isClosed = false;

  constructor(readonly door: Door) {}

  send(method: string, path: string, headers: Headers, body: string, listener: Listener): Exchange {
    let isOver = false;
    let req: ClientRequest | undefined;
    const end = (status: number, text: string): void => {
      if (!isOver && !this.#isClosed) listener.end(status, text);
      isOver = true;
    };
    if (this.#isClosed || this.door.isGone()) {
      setImmediate(end, 0, 'The gateway is gone');
    } else {
      const all = {
        Authorization: `Bearer ${this.door.token}`,
        Accept: 'application/json, text/event-stream',
        'Content-Type': 'application/json',
        ...headers,
      };
      req = request({
        host: '127.0.0.1',
        port: this.door.port,
        agent: this.#agent,
        method,
        path,
        headers: all,
      });
      req.on('response', (response) => this.#read(response, listener, () => isOver, end));
      req.on('error', (error) => end(0, error.message)).end(body);
    }
    return {
      abort: () => {
        isOver = true;
        req?.destroy();
      },
    };
  }

  /** For a response that is no stream. */
  fetch(
    method: string,
    path: string,
    headers: Headers = {},
    body = '',
  ): Promise<{ status: number; body: string }> {
    return new Promise((resolve) => {
      this.send(method, path, headers, body, { end: (status, body) => resolve({ status, body }) });
    });
  }

  setReading(isReading: boolean): void {
    this.#isReading = isReading;
    for (const stream of this.#streams) stream[isReading ? 'resume' : 'pause']();
  }

  close(): void {
    this.#isClosed = true;
    this.#agent.destroy();
  }

  #read(response: IncomingMessage, listener: Listener, isOver: () => boolean, end: Listener['end']): void {
    let body = '';
    let take = (text: string): void => {
      body += text;
    };
    if (response.headers['content-type'] === 'text/event-stream') {
      take = eventReader(listener, isOver);
      this.#streams.add(response.on('close', () => this.#streams.delete(response)));
      if (!this.#isReading) response.pause();
    }
    listener.head?.(response);
    response.setEncoding('utf8').on('data', take);
    response.on('end', () => end(response.statusCode as number, body));
    response.on('error', (error) => end(0, error.message));
  }
}

function eventReader(listener: Listener, isOver: () => boolean): (text: string) => void {
  const parser = createParser({
    onEvent: (event) => {
      if (isOver()) return;
      if (event.id !== undefined) listener.eventId?.(event.id);
      if (event.data !== '') listener.event?.(event);
    },
  });
  return (text) => parser.feed(text);
}

/** The failure that the end of a response stands for, if its request is still open. */
export function failureOf(status: number, body: string): [code: string, why: string] {
  return [status === 404 ? 'GONE' : 'BROKEN', `The response ended with status ${status}: ${body}`];
}
