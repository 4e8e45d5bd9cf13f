import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Options } from '../benchmark.js';
import type { Contender } from '../contender.js';
import type { Era } from '../echo/handshake.js';
import { echoServerOf } from '../echo/tools.js';
import { benchFile, projectFile, scratchFolder } from '../system/paths.js';
import { peerFile } from './peers.js';
import { type ServerEntry, serverNames } from './server-entry.js';

/** How to run a gateway in front of the echo server. It prints its URL when it is ready. */
export interface Gateway extends Pick<Contender, 'name' | 'role'> {
  /** Replaces the path of that URL. */
  readonly path?: string;
  /** The echo tool's name there, if it differs. */
  readonly tool?: string;
  /** `era` is the client's. `server` takes the place of the echo server. */
  command(
    era: Era,
    options: Options,
    server?: ServerEntry,
  ): {
    readonly nodeArgs: readonly string[];
    readonly env?: Readonly<Record<string, string>>;
    /** Sent with every request. */
    readonly headers?: Readonly<Record<string, string>>;
  };
}

const onLoopback = ['--import', benchFile('gateway/preload-loopback.js')];
const shellQuote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** A peer may speak either era to the server of a modern client. */
function serverCommand(era: Era, server: ServerEntry | undefined): string[] {
  const { command, args } = server ?? echoServerOf(era === 'modern' ? 'dual' : era);
  return [command, ...args];
}

export const bareRelayOf = (mode: 'isolated' | 'shared'): Gateway => ({
  name: 'bare-relay',
  role: 'limit',
  command: (_era, _options, server = echoServerOf('dual')) => ({
    nodeArgs: [benchFile('gateway/relay.js'), mode, JSON.stringify(server)],
  }),
});

/** One server process for each session of Streamable HTTP. */
export const supergatewayOf = (front: 'streamableHttp' | 'sse'): Gateway => ({
  name: 'supergateway',
  role: 'peer',
  command: (era, _options, server) => ({
    nodeArgs: [
      ...onLoopback,
      peerFile('supergateway/dist/index.js'),
      ...['--outputTransport', front, '--stateful', '--logLevel', 'none'],
      ...['--stdio', `exec ${serverCommand(era, server).map(shellQuote).join(' ')}`],
    ],
    env: { NODE_ENV: 'production' },
  }),
});

/** One server process for all sessions. It is spared the work of resumption and, for a legacy client, of the modern era. */
export const mcpProxyOf = (front: 'stream' | 'sse'): Gateway => ({
  name: 'mcp-proxy',
  role: 'peer',
  command: (era, _options, server) => ({
    nodeArgs: [
      ...onLoopback,
      peerFile('mcp-proxy/dist/bin/mcp-proxy.mjs'),
      ...['--host', '127.0.0.1', '--server', front, '--no-eventStore'],
      ...(era === 'modern' ? ['--upstreamProtocol', 'auto'] : ['--no-modern']),
      ...['--', ...serverCommand(era, server)],
    ],
    env: { NODE_ENV: 'production' },
  }),
});

export const bareRelay = bareRelayOf('shared');
export const supergateway = supergatewayOf('streamableHttp');
export const mcpProxy = mcpProxyOf('stream');

/** Default settings, so with authentication. */
export function moorage(
  name: string,
  mode: 'isolated' | 'shared',
  serverEra = (clientEra: Era): Era => clientEra,
  /** The config's `moorage` section, and the token to use in place of the operator's. */
  team?: { readonly settings: object; readonly token?: string },
): Gateway {
  return {
    name,
    role: 'moorage',
    command(era, { moorageFlags }, server) {
      const home = scratchFolder();
      const config = join(home, 'config.json');
      const token = randomUUID();
      const { copies = 1, ...entry }: ServerEntry = server ?? echoServerOf(serverEra(era));
      const servers = serverNames({ copies }).map((serverName) => [serverName, { ...entry, mode }]);
      writeFileSync(
        config,
        JSON.stringify({ mcpServers: Object.fromEntries(servers), moorage: team?.settings }),
      );
      return {
        nodeArgs: [
          ...moorageFlags,
          projectFile('dist/cli/main.js'),
          'serve',
          '--config',
          config,
          '--port',
          '0',
        ],
        env: { MOORAGE_HOME: home, MOORAGE_TOKEN: token },
        headers: { Authorization: `Bearer ${team?.token ?? token}` },
      };
    },
  };
}

export const moorageIsolated = moorage('moorage-isolated', 'isolated');
export const moorageShared = moorage('moorage-shared', 'shared');
