import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';
import { MoorageError } from '../errors.js';
import { pathOf } from '../gateway/paths.js';
import { type Bytes, toBytes, toText } from '../message/bytes.js';
import type { Message } from '../message/message.js';
import { readMessage } from '../message/read.js';
import { lineReader, Relay } from './connect/relay.js';
import { type DaemonOptions, send } from './daemon-api.js';

/** A session with one server, for one request at a time. */
export interface Line {
  request(message: Message, hear: (other: Message) => void): Promise<Message>;
  notify(message: Message): Promise<void>;
  close(): Promise<void>;
}

/** As `moorage connect` would: with this folder and environment, and starting the daemon if need be. */
export async function lineBySocket(server: string, configs: readonly string[]): Promise<Line> {
  const [input, output] = [new PassThrough(), new PassThrough()];
  await new Relay(server, configs, input, output).start();
  let listener: (message: Message) => void = () => {};
  output.on(
    'data',
    lineReader((lines) => lines.map((line) => listener(readMessage(line, false)))),
  );
  const notify = async ({ bytes }: Message): Promise<void> => void input.write(`${bytes}\n`, 'latin1');
  return {
    notify,
    request: (message, hear) =>
      new Promise((resolve) => {
        listener = (heard) => (heard.isResponse ? resolve(heard) : hear(heard));
        void notify(message);
      }),
    close: async () => void input.end(),
  };
}

export function lineByHttp(gateway: DaemonOptions, server: string): Line {
  const headers: Record<string, string> = {
    'Content-Type': 'application/json',
    Accept: 'application/json, text/event-stream',
  };
  const post = ({ bytes }: Message): ReturnType<typeof send> =>
    send(gateway, 'POST', pathOf(server), { headers, body: toText(bytes) });
  return {
    notify: async (message) => void (await post(message)).resume(),
    async request(message, hear) {
      const response = await post(message);
      const { 'mcp-session-id': session, 'content-type': type } = response.headers;
      if (session) headers['Mcp-Session-Id'] = session as string;
      if (type?.startsWith('application/json')) return readMessage(toBytes(await text(response)), false);
      let answer: Message | undefined;
      const parser = createParser({
        onEvent: ({ data }) => {
          const heard = data ? readMessage(data as Bytes, false) : undefined;
          if (heard?.isResponse) answer = heard;
          else if (heard) hear(heard);
        },
      });
      await new Promise((resolve) =>
        response.setEncoding('latin1').on('data', parser.feed).on('close', resolve),
      );
      if (answer) return answer;
      throw new MoorageError(
        'CONNECTION_LOST',
        `The response ended without an answer (HTTP ${response.statusCode})`,
      );
    },
    async close() {
      if (headers['Mcp-Session-Id']) (await send(gateway, 'DELETE', pathOf(server), { headers })).resume();
    },
  };
}
