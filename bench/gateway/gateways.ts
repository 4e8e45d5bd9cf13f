import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Options } from '../benchmark.js';
import type { Contender } from '../contender.js';
import type { Era } from '../echo/handshake.js';
import { echoServerOf } from '../echo/tools.js';
import { benchFile, projectFile, scratchFolder } from '../system/paths.js';
import { peerFile } from './peers.js';

/** A stdio server's config entry. Peers take only the command and its arguments. */
export interface ServerEntry {
  readonly command: string;
  readonly args: readonly string[];
  readonly warm?: number;
}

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

export const bareRelay: Gateway = {
  name: 'bare-relay',
  role: 'limit',
  command: () => ({ nodeArgs: [benchFile('gateway/relay.js')] }),
};

/** One server process for each session. */
export const supergateway: Gateway = {
  name: 'supergateway',
  role: 'peer',
  command: (era, _options, server) => ({
    nodeArgs: [
      ...onLoopback,
      peerFile('supergateway/dist/index.js'),
      ...['--outputTransport', 'streamableHttp', '--stateful', '--logLevel', 'none'],
      ...['--stdio', `exec ${serverCommand(era, server).map(shellQuote).join(' ')}`],
    ],
    env: { NODE_ENV: 'production' },
  }),
};

/** One server process for all sessions. It is spared the work of resumption and, for a legacy client, of the modern era. */
export const mcpProxy: Gateway = {
  name: 'mcp-proxy',
  role: 'peer',
  command: (era, _options, server) => ({
    nodeArgs: [
      ...onLoopback,
      peerFile('mcp-proxy/dist/bin/mcp-proxy.mjs'),
      ...['--host', '127.0.0.1', '--server', 'stream', '--no-eventStore'],
      ...(era === 'modern' ? ['--upstreamProtocol', 'auto'] : ['--no-modern']),
      ...['--', ...serverCommand(era, server)],
    ],
    env: { NODE_ENV: 'production' },
  }),
};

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
      writeFileSync(
        config,
        JSON.stringify({
          mcpServers: { echo: { ...(server ?? echoServerOf(serverEra(era))), mode } },
          moorage: team?.settings,
        }),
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
