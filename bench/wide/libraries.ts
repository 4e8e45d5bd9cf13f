// The clients that run inside the measured process. Each imports its package only when it connects.
import { spawn } from 'node:child_process';
import type { Contender } from '../contender.js';
import { clientInfo, initializedNotification, initializeParams } from '../echo/handshake.js';
import { openPool } from '../library/clients.js';
import { lineBatcher, readLines } from '../lines.js';
import type { Reply } from './cells.js';
import { wideServer } from './entrant.js';
import { type Heard, Inbox, replyIn } from './wire.js';

export interface Caller {
  call(id: number, args: Record<string, unknown>, wantsProgress: boolean): Promise<Reply>;
  list(id: number): Promise<Reply>;
}

export interface Library extends Pick<Contender, 'name' | 'role'> {
  connect(): Promise<Caller>;
}

interface Transport {
  start(): Promise<void>;
  send(message: never): unknown;
  onmessage?: ((message: never) => void) | undefined;
}

type OnProgress = ((step: { progress: number }) => void) | undefined;

const { command, args } = wideServer('legacy');
const server = { command, args: [...args] };

/** The least that a client on a transport can be. */
async function onTransport(transport: Transport): Promise<Caller> {
  const inbox = new Inbox();
  const request = async (id: number, method: string, params: object): Promise<Reply> => {
    const heard = inbox.expect(id);
    transport.send({ jsonrpc: '2.0', id, method, params } as never);
    return replyIn(await heard, id);
  };
  transport.onmessage = (message: Heard) => inbox.hear(message);
  await transport.start();
  await request(0, 'initialize', initializeParams);
  transport.send(JSON.parse(initializedNotification) as never);
  return {
    call: (id, values, wantsProgress) =>
      request(id, 'tools/call', {
        name: 'carry',
        arguments: values,
        ...(wantsProgress && { _meta: { progressToken: id } }),
      }),
    list: (id) => request(id, 'tools/list', {}),
  };
}

function onClient(
  call: (values: Record<string, unknown>, onProgress: OnProgress) => Promise<unknown>,
  list: () => Promise<unknown>,
): Caller {
  return {
    async call(_id, values, wantsProgress) {
      const progress: number[] = [];
      const result = await call(values, wantsProgress ? (step) => progress.push(step.progress) : undefined);
      return { result, progress };
    },
    list: async () => ({ result: await list(), progress: [] }),
  };
}

function barePipe(): Transport {
  const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const send = lineBatcher(child.stdin);
  const transport: Transport = { start: async () => {}, send: (message) => send(JSON.stringify(message)) };
  readLines(child.stdout, (line) => transport.onmessage?.(JSON.parse(line.toString()) as never));
  return transport;
}

const stdioV1 = async () =>
  new (await import('@modelcontextprotocol/sdk/client/stdio.js')).StdioClientTransport(server);
const stdioV2 = async () =>
  new (await import('@modelcontextprotocol/client/stdio')).StdioClientTransport(server);

const bare: Library = { name: 'bare-pipe', role: 'limit', connect: () => onTransport(barePipe()) };

const clients: readonly Library[] = [
  bare,
  {
    name: 'sdk-v1',
    role: 'peer',
    async connect() {
      const client = new (await import('@modelcontextprotocol/sdk/client/index.js')).Client(clientInfo);
      await client.connect(await stdioV1());
      return onClient(
        (values, onprogress) =>
          client.callTool({ name: 'carry', arguments: values }, undefined, onprogress && { onprogress }),
        () => client.listTools(),
      );
    },
  },
  {
    name: 'sdk-v2',
    role: 'peer',
    async connect() {
      const client = new (await import('@modelcontextprotocol/client')).Client(clientInfo);
      await client.connect(await stdioV2());
      return onClient(
        (values, onprogress) =>
          client.callTool({ name: 'carry', arguments: values }, onprogress && { onprogress }),
        () => client.listTools(),
      );
    },
  },
  {
    name: 'moorage',
    role: 'moorage',
    async connect() {
      const pool = await openPool(server);
      return onClient(
        (values, onProgress) => pool.callTool('echo', 'carry', values, onProgress && { onProgress }),
        async () => ({ tools: await pool.listTools('echo') }),
      );
    },
  },
];

/** With no SDK client on top, whose own cost would hide the difference between them. */
const transports: readonly Library[] = [
  bare,
  { name: 'sdk-v1', role: 'peer', connect: async () => onTransport(await stdioV1()) },
  { name: 'sdk-v2', role: 'peer', connect: async () => onTransport(await stdioV2()) },
  {
    name: 'moorage',
    role: 'moorage',
    connect: async () => onTransport((await openPool(server)).transport('echo')),
  },
];

export const libraries = { clients, transports };
