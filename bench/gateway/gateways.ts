import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Options } from '../benchmark.js';
import type { Contender } from '../contender.js';
import { echoServer } from '../echo/tools.js';
import { benchFile, projectFile, scratchFolder } from '../system/paths.js';
import { peerFile } from './peers.js';

/** How to run a gateway in front of the echo server. It prints its URL when it is ready. */
export interface Gateway extends Pick<Contender, 'name' | 'role'> {
  command(options: Options): {
    readonly nodeArgs: readonly string[];
    readonly env?: Readonly<Record<string, string>>;
    /** Sent with every request. */
    readonly headers?: Readonly<Record<string, string>>;
  };
}

const onLoopback = ['--import', benchFile('gateway/preload-loopback.js')];
const echoCommand = [echoServer.command, ...echoServer.args];
const shellQuote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

export const bareRelay: Gateway = {
  name: 'bare-relay',
  role: 'limit',
  command: () => ({ nodeArgs: [benchFile('gateway/relay.js')] }),
};

/** One server process for each session. */
export const supergateway: Gateway = {
  name: 'supergateway',
  role: 'peer',
  command: () => ({
    nodeArgs: [
      ...onLoopback,
      peerFile('supergateway/dist/index.js'),
      ...['--outputTransport', 'streamableHttp', '--stateful', '--logLevel', 'none'],
      ...['--stdio', `exec ${echoCommand.map(shellQuote).join(' ')}`],
    ],
    env: { NODE_ENV: 'production' },
  }),
};

/** One server process for all sessions. It is spared the work of resumption and of the modern era. */
export const mcpProxy: Gateway = {
  name: 'mcp-proxy',
  role: 'peer',
  command: () => ({
    nodeArgs: [
      ...onLoopback,
      peerFile('mcp-proxy/dist/bin/mcp-proxy.mjs'),
      ...['--host', '127.0.0.1', '--server', 'stream', '--no-eventStore', '--no-modern'],
      ...['--', ...echoCommand],
    ],
    env: { NODE_ENV: 'production' },
  }),
};

/** Default settings, so with authentication. */
function moorage(mode: 'isolated' | 'shared'): Gateway {
  return {
    name: `moorage-${mode}`,
    role: 'moorage',
    command({ moorageFlags }) {
      const home = scratchFolder();
      const config = join(home, 'config.json');
      const token = randomUUID();
      writeFileSync(config, JSON.stringify({ mcpServers: { echo: { ...echoServer, mode } } }));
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
        headers: { Authorization: `Bearer ${token}` },
      };
    },
  };
}

export const moorageIsolated = moorage('isolated');
export const moorageShared = moorage('shared');
