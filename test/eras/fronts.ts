// Every way in, behind one face. A new front is one more row of FRONTS.
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished, vi } from 'vitest';
import { createPool } from '../../src/index.js';
import { MAIN } from '../support/cli.js';
import { scratch } from '../support/fixture.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { ACCEPT } from './modern-client.js';

export interface Face {
  /** The server's own names for the tools that the front lists. */
  tools(): Promise<string[]>;
  call(tool: string, args?: object, options?: { signal?: AbortSignal; onProgress?(progress): void });
}

export interface Front {
  readonly name: string;
  /** The eras that its clients can speak. The library picks one itself. */
  readonly eras: readonly string[];
  /** Connects to the server `main`, as a client that answers every form with `ACCEPT`. */
  open(mcpServers: object, era: string): Promise<Face>;
}

export async function sdkClient(transport, mode) {
  const client = new Client(
    { name: 'test', version: '1.0.0' },
    { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
  );
  client.setRequestHandler('elicitation/create', () => ACCEPT);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return client;
}

export async function sdkFace(transport, era: string, prefix = ''): Promise<Face> {
  const client = await sdkClient(transport, era === 'modern' ? { pin: '2026-07-28' } : 'legacy');
  return {
    tools: async () => (await client.listTools()).tools.map(({ name }) => name.slice(prefix.length)),
    call: (tool, args, { signal, onProgress } = {}) =>
      client.callTool({ name: prefix + tool, arguments: args }, { signal, onprogress: onProgress }),
  };
}

function poolFor(mcpServers) {
  const pool = createPool({ mcpServers, onElicitation: () => ACCEPT });
  onTestFinished(() => pool.close({ drainTimeout: 0 }));
  return pool;
}

const overHttp = (Transport, path: string, prefix?: string) => async (mcpServers, era) => {
  const { gateway } = await gatewayFor(mcpServers);
  const headers = { Authorization: `Bearer ${TOKEN}`, 'Moorage-Scope': 'test' };
  return sdkFace(new Transport(new URL(path, gateway.url), { requestInit: { headers } }), era, prefix);
};

const overStdio = (args: string[]) => async (mcpServers, era) => {
  const env = { MOORAGE_HOME: scratch() };
  vi.stubEnv('MOORAGE_HOME', env.MOORAGE_HOME);
  await gatewayFor(mcpServers, { daemon: true }).finally(() => vi.unstubAllEnvs());
  return sdkFace(
    new StdioClientTransport({ command: process.execPath, args: [MAIN, 'connect', ...args], env }),
    era,
  );
};

const BOTH = ['legacy', 'modern'];

export const FRONTS: readonly Front[] = [
  { name: '/mcp/SERVER', eras: BOTH, open: overHttp(StreamableHTTPClientTransport, '/mcp/main') },
  { name: '/mcp', eras: BOTH, open: overHttp(StreamableHTTPClientTransport, '/mcp', 'main__') },
  { name: '/sse/SERVER', eras: BOTH, open: overHttp(SSEClientTransport, '/sse/main') },
  { name: '/sse', eras: BOTH, open: overHttp(SSEClientTransport, '/sse', 'main__') },
  { name: 'connect SERVER', eras: BOTH, open: overStdio(['main']) },
  {
    name: 'pool.transport()',
    eras: BOTH,
    open: (servers, era) => sdkFace(poolFor(servers).transport('main'), era),
  },
  {
    name: 'pool.callTool()',
    eras: ['either'],
    async open(mcpServers) {
      const pool = poolFor(mcpServers);
      return {
        tools: async () => (await pool.listTools('main')).map(({ name }) => name),
        call: (tool, args, options) => pool.callTool('main', tool, args, options),
      };
    },
  },
];
