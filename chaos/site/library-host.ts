// A program that uses the library. It turns clients' JSON-RPC messages into the library's calls, and back.
import { pathToFileURL } from 'node:url';
import type * as Moorage from 'moorage';
import { lineBatcher, readLines } from '../../bench/lines.js';

export type Order =
  | { type: 'caller' | 'transport'; client: string; server: string; scope: string | undefined }
  | { type: 'send'; client: string; text: string }
  | { type: 'release' | 'close'; client: string }
  | { type: 'reload' };

interface Message {
  readonly id: unknown;
  readonly method: string | undefined;
  readonly params: {
    name: string;
    arguments: Record<string, unknown>;
    requestId: unknown;
    _meta?: { progressToken?: unknown };
  };
  readonly result: never;
}

interface User {
  send(message: Message): unknown;
  close(): unknown;
}

const [entry, configFile] = process.argv.slice(2) as [string, string];
const { createPool, loadConfig }: typeof Moorage = await import(pathToFileURL(entry).href);
const write = lineBatcher(process.stdout);
const users = new Map<string, User>();
const questions = new Map<unknown, (answer: never) => void>();
let questionCount = 0;

/** A scope has its client's name. What comes with no scope is for all such callers, so for none of them. */
const tell = (client: string | undefined, message: object): void =>
  write(`${client} ${JSON.stringify(message)}`);

const pool = createPool({
  ...(await loadConfig(configFile)),
  onNotification: (notification, { scope }) => tell(scope, notification),
  onElicitation: (params, { scope = '' }) =>
    new Promise((resolve, reject) => {
      if (!users.has(scope)) return reject(new Error('The client has left'));
      const id = `${scope} ${++questionCount}`;
      questions.set(id, resolve);
      tell(scope, { id, method: 'elicitation/create', params });
    }),
});

function transport(client: string, server: string): User {
  const opened = pool.transport(server);
  opened.onmessage = (message) => tell(client, message);
  void opened.start();
  return opened;
}

function caller(client: string, server: string, scope: string | undefined): User {
  const running = new Map<unknown, AbortController>();
  const call = async ({ id, method = '', params: { _meta, ...params } }: Message): Promise<void> => {
    const { progressToken } = _meta ?? {};
    const onProgress = (progress: object): void =>
      tell(client, { method: 'notifications/progress', params: { ...progress, progressToken } });
    const controller = new AbortController();
    const options = { scope, signal: controller.signal, ...(progressToken !== undefined && { onProgress }) };
    running.set(id, controller);
    try {
      const result = await (method === 'tools/call'
        ? pool.callTool(server, params.name, params.arguments, options)
        : pool.request(server, method, params, options));
      tell(client, { id, result });
    } catch (error) {
      const { code, outcome, message, rpcCode, data = { code, outcome } } = error as Moorage.ServerError;
      tell(client, { id, error: { code: rpcCode, message, data } });
    }
    running.delete(id);
  };
  return {
    send: (message) => {
      if (message.method === 'notifications/cancelled') running.get(message.params.requestId)?.abort();
      else if (message.method) void call(message);
      else answer(message.id, message.result);
    },
    close: () => {
      for (const controller of running.values()) controller.abort();
      for (const id of questions.keys())
        if (`${id}`.startsWith(`${client} `)) answer(id, { action: 'cancel' } as never);
    },
  };
}

function answer(id: unknown, result: never): void {
  questions.get(id)?.(result);
  questions.delete(id);
}

async function obey(order: Order): Promise<void> {
  switch (order.type) {
    case 'caller':
      return void users.set(order.client, caller(order.client, order.server, order.scope));
    case 'transport':
      return void users.set(order.client, transport(order.client, order.server));
    case 'send':
      return void users.get(order.client)?.send(JSON.parse(order.text));
    case 'release':
      return void pool.releaseScope(order.client);
    case 'close':
      users.get(order.client)?.close();
      return void users.delete(order.client);
    case 'reload':
      pool.reload(await loadConfig(configFile));
      process.send?.('reloaded');
  }
}

readLines(process.stdin, (line) => void obey(JSON.parse(line.toString())));
process.send?.('ready');
