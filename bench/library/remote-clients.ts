// The same clients, to an echo server over HTTP.
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { clientInfo, type Era, MODERN_VERSION } from '../echo/handshake.js';
import { benchFile } from '../system/paths.js';
import { Program } from '../system/program.js';
import { type ClientLibrary, connectPool, connectSdkV1, type EchoClient, fromSdk } from './clients.js';

/** Gives each client a server of its own, which stops with it. */
function remote(connect: (url: URL, era: Era) => Promise<EchoClient>): ClientLibrary['connect'] {
  return async (era) => {
    const server = new Program('the echo server', [benchFile('echo/http-server.js'), era]);
    const client = await connect(new URL(await server.watch(server.read(/^http:.*/))), era);
    return { echo: client.echo, close: () => client.close().finally(() => server.stop()) };
  };
}

export const remoteSdkV1: ClientLibrary = {
  name: 'sdk-v1',
  role: 'peer',
  connect: remote(async (url) => {
    const { StreamableHTTPClientTransport } = await import(
      '@modelcontextprotocol/sdk/client/streamableHttp.js'
    );
    return connectSdkV1(new StreamableHTTPClientTransport(url) as Transport);
  }),
};

export const remoteClients: readonly ClientLibrary[] = [
  remoteSdkV1,
  {
    name: 'sdk-v2',
    role: 'peer',
    connect: remote(async (url, era) => {
      const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
      const mode = era === 'modern' ? { pin: MODERN_VERSION } : 'legacy';
      const client = new Client(clientInfo, { versionNegotiation: { mode } });
      await client.connect(new StreamableHTTPClientTransport(url));
      return fromSdk(client);
    }),
  },
  { name: 'moorage', role: 'moorage', connect: remote((url) => connectPool({ url: url.href })) },
];
