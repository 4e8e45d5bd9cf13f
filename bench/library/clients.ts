// Each client imports its package only when it connects, so that no process pays for another's memory.
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Contender } from '../contender.js';
import { clientInfo, type Era } from '../echo/handshake.js';
import { type EchoArguments, echoServer } from '../echo/tools.js';
import { projectFile } from '../system/paths.js';
import { connectBarePipe } from './bare-pipe.js';

export interface EchoClient {
  echo(args: EchoArguments): Promise<unknown>;
  close(): Promise<void>;
}

export interface ClientLibrary extends Pick<Contender, 'name' | 'role'> {
  connect(era: Era): Promise<EchoClient>;
}

interface Pool {
  callTool(server: string, name: string, args: object, options?: object): Promise<unknown>;
  listTools(server: string): Promise<unknown[]>;
  transport(server: string): Transport;
  close(): Promise<void>;
}

interface SdkClient {
  callTool(params: { name: string; arguments: EchoArguments }): Promise<unknown>;
  close(): Promise<void>;
}

export const fromSdk = (client: SdkClient): EchoClient => ({
  echo: (args) => client.callTool({ name: 'echo', arguments: args }),
  close: () => client.close(),
});

export async function connectSdkV1(transport: Transport): Promise<EchoClient> {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const client = new Client(clientInfo);
  await client.connect(transport);
  return fromSdk(client);
}

export async function openPool(echo: object): Promise<Pool> {
  const { createPool } = await import(projectFile('dist/index.js'));
  return createPool({ mcpServers: { echo } });
}

export async function connectPool(server: object): Promise<EchoClient> {
  const pool = await openPool(server);
  return { echo: (args) => pool.callTool('echo', 'echo', args), close: () => pool.close() };
}

export const clientLibraries: readonly ClientLibrary[] = [
  { name: 'bare-pipe', role: 'limit', connect: connectBarePipe },
  {
    name: 'sdk-v1',
    role: 'peer',
    async connect() {
      const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
      return connectSdkV1(new StdioClientTransport(echoServer));
    },
  },
  {
    name: 'sdk-v2',
    role: 'peer',
    async connect() {
      const { Client } = await import('@modelcontextprotocol/client');
      const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
      const client = new Client(clientInfo);
      await client.connect(new StdioClientTransport(echoServer));
      return fromSdk(client);
    },
  },
  { name: 'moorage', role: 'moorage', connect: () => connectPool(echoServer) },
  {
    name: 'sdk-v1-on-moorage',
    role: 'moorage',
    async connect() {
      const pool = await openPool(echoServer);
      const client = await connectSdkV1(pool.transport('echo'));
      return { echo: client.echo, close: () => client.close().then(() => pool.close()) };
    },
  },
];
