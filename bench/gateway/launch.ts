import type { Options } from '../benchmark.js';
import type { Era } from '../echo/handshake.js';
import { benchFile } from '../system/paths.js';
import { listensOnLoopbackOnly } from '../system/procfs.js';
import { Program } from '../system/program.js';
import type { Gateway } from './gateways.js';
import type { Endpoint } from './http-connection.js';
import type { ServerEntry } from './server-entry.js';

export const LIFELINE = ['--import', benchFile('gateway/preload-lifeline.js')];
const READY_URL = /http:\/\/127\.0\.0\.1:\d+\/mcp(\/\w+)?/;

export async function launch(
  gateway: Gateway,
  era: Era,
  options: Options,
  server?: ServerEntry,
): Promise<{ program: Program; endpoint: Endpoint }> {
  const { nodeArgs, env, headers = {} } = gateway.command(era, options, server);
  const program = new Program(gateway.name, [...LIFELINE, ...nodeArgs], env);
  const url = new URL(await program.watch(program.read(READY_URL)));
  if (gateway.path) url.pathname = gateway.path;
  if (!listensOnLoopbackOnly(program.pid)) throw new Error(`${gateway.name} must listen on 127.0.0.1 only`);
  return { program, endpoint: { url, headers } };
}
