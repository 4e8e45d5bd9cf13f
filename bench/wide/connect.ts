// Who runs on the stdio front: a process in front and a daemon behind it. The CPU time of both counts.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mcpProxy } from '../gateway/gateways.js';
import { LIFELINE, launch } from '../gateway/launch.js';
import { peerFile } from '../gateway/peers.js';
import { partBatcher, readLines } from '../lines.js';
import { benchFile, projectFile, scratchFolder } from '../system/paths.js';
import { Program } from '../system/program.js';
import { type Entrant, loadOn, type Running, wideServer } from './entrant.js';
import { Inbox, type Line, shakeHands } from './wire.js';

const server = wideServer('legacy');

async function startDaemon(args: readonly string[], env = {}): Promise<Program> {
  const daemon = new Program('the daemon', [...LIFELINE, ...args], env);
  await daemon.watch(daemon.read(/listening/));
  return daemon;
}

async function overStdio(front: Program, daemon: Program): Promise<Running> {
  const inbox = new Inbox();
  const send = partBatcher(front.stdin);
  readLines(front.stdout, (json) => inbox.read(json));
  const line: Line = (message, id) => {
    send(...message, '\n');
    return inbox.expect(id);
  };
  const wire = await front.watch(shakeHands({ line: () => line, hangUp() {} }));
  return { programs: [front, daemon], prepare: async (cell) => loadOn([wire], cell) };
}

export const connectEntrants: readonly Entrant[] = [
  {
    name: 'bare-relay',
    role: 'limit',
    async start() {
      const relay = [benchFile('wide/bare/socket-relay.js'), join(scratchFolder(), 'socket')];
      const daemon = await startDaemon([...relay, JSON.stringify(server)]);
      return overStdio(new Program(this.name, relay), daemon);
    },
  },
  {
    name: 'supergateway-to-mcp-proxy',
    role: 'peer',
    async start(options) {
      const { program, endpoint } = await launch(mcpProxy, 'legacy', options, server);
      const args = ['--streamableHttp', endpoint.url.href, '--logLevel', 'none'];
      const front = new Program(this.name, [peerFile('supergateway/dist/index.js'), ...args]);
      return overStdio(front, program);
    },
  },
  {
    name: 'moorage',
    role: 'moorage',
    async start({ moorageFlags }) {
      const env = { MOORAGE_HOME: scratchFolder() };
      const config = join(env.MOORAGE_HOME, 'servers.json');
      writeFileSync(config, JSON.stringify({ mcpServers: { echo: server } }));
      const main = [...moorageFlags, projectFile('dist/cli/main.js')];
      const daemon = await startDaemon([...main, 'serve', '--on-demand', '--port', '0'], env);
      return overStdio(new Program(this.name, [...main, 'connect', 'echo', '--config', config], env), daemon);
    },
  },
];
