import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import type { Contender } from '../contender.js';
import { initializeParams } from '../echo/handshake.js';
import { checkResult, textOf, wrongAnswer } from '../echo/tools.js';
import { drive, type Lane, nextSerial } from '../load.js';
import { type Message, resultOf } from './answers.js';
import type { Gateway } from './gateways.js';
import { type Endpoint, HttpConnection } from './http-connection.js';
import { launch } from './launch.js';

function connectionTo({ url, headers }: Endpoint, route: string): HttpConnection {
  return new HttpConnection({ url: new URL(`/api/mcp/${route}`, url), headers });
}

/** A session of the browser API, with its stream. */
class Page {
  readonly #waiting = new Map<unknown, (answer: Message) => void>();
  #sessionId = '';

  async open(gateway: Endpoint): Promise<this> {
    const connect = connectionTo(gateway, 'connect');
    this.#sessionId = JSON.parse((await connect.post('{"server":"echo"}')).body.toString()).sessionId;
    connect.close();

    const url = new URL(`/api/mcp/events?sessionId=${this.#sessionId}`, gateway.url);
    const [stream] = (await once(get(url, { headers: gateway.headers }), 'response')) as [IncomingMessage];
    const parser = createParser({
      onEvent: ({ data }) => {
        const message: Message = JSON.parse(data).data;
        this.#waiting.get(message.id)?.(message);
      },
    });
    stream.setEncoding('utf8').on('data', (text: string) => parser.feed(text));
    // The stream ends with the gateway, whose exit is reported elsewhere.
    stream.on('error', () => {});

    const send = connectionTo(gateway, 'send');
    await this.request(send, nextSerial(), 'initialize', JSON.stringify(initializeParams));
    await this.request(send, nextSerial(), 'tools/list', '{}');
    send.close();
    return this;
  }

  /** Resolves with the result, once the POST has been answered too. */
  async request(connection: HttpConnection, id: number, method: string, params: string): Promise<unknown> {
    const answer = new Promise<Message>((resolve) => this.#waiting.set(id, resolve));
    const message = `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}`;
    const { status, body } = await connection.post(`{"sessionId":"${this.#sessionId}","message":${message}}`);
    if (status !== 202) throw wrongAnswer('status 202', `${status} ${body}`);
    const result = resultOf([await answer], id);
    this.#waiting.delete(id);
    return result;
  }
}

function echoLane(page: Page, connection: HttpConnection, padding: number): Lane {
  return async (id) => {
    const text = textOf(id);
    const params = `{"name":"echo","arguments":{"text":"${text}","padding":${padding}}}`;
    checkResult(await page.request(connection, id, 'tools/call', params), text, padding);
  };
}

/** Loads a gateway from this process, over the browser API. */
export function browserContender(gateway: Gateway): Contender {
  return {
    name: gateway.name,
    role: gateway.role,
    async start({ era, sessions, inFlight, padding }, options) {
      const { program, endpoint } = await launch(gateway, era, options);
      const opening = Array.from({ length: sessions }, () => new Page().open(endpoint));
      const pages = await program.watch(Promise.all(opening));
      return {
        program,
        async round(seconds) {
          const seats = pages.flatMap((page) =>
            Array.from({ length: inFlight }, () => ({ page, connection: connectionTo(endpoint, 'send') })),
          );
          const lanes = seats.map(({ page, connection }) => echoLane(page, connection, padding));
          return drive(lanes, seconds).finally(() => {
            for (const { connection } of seats) connection.close();
          });
        },
      };
    },
  };
}
