import type { Options } from '../benchmark.js';
import { benchFile } from '../system/paths.js';
import { listensOnLoopbackOnly } from '../system/procfs.js';
import { Program } from '../system/program.js';
import type { Gateway } from './gateways.js';
import type { Endpoint } from './http-connection.js';

const LIFELINE = ['--import', benchFile('gateway/preload-lifeline.js')];
const READY_URL = /http:\/\/127\.0\.0\.1:\d+\/mcp(\/\w+)?/;

export async function launch(
  gateway: Gateway,
  options: Options,
): Promise<{ program: Program; endpoint: Endpoint }> {
  const { nodeArgs, env, headers = {} } = gateway.command(options);
  const program = new Program(gateway.name, [...LIFELINE, ...nodeArgs], env);
  const url = new URL(await program.watch(program.read(READY_URL)));
  if (!listensOnLoopbackOnly(program.pid)) throw new Error(`${gateway.name} must listen on 127.0.0.1 only`);
  return { program, endpoint: { url, headers } };
}
