// What editors cost a gateway in front of server-everything: most only connect and list, and a few call.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Options } from '../benchmark.js';
import { wrongAnswer } from '../echo/tools.js';
import { nextSerial } from '../load.js';
import { median } from '../statistics.js';
import { projectFile } from '../system/paths.js';
import { commandLine, proportionalMib, treeOf } from '../system/procfs.js';
import type { Program } from '../system/program.js';
import { messagesOf, resultOf } from './answers.js';
import type { Gateway } from './gateways.js';
import type { Endpoint } from './http-connection.js';
import { launch } from './launch.js';
import type { ServerEntry } from './server-entry.js';
import { openSession, postOnce } from './session.js';

const SCRIPT = projectFile('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const EVERYTHING: ServerEntry = { command: process.execPath, args: [SCRIPT] };

/** Long enough for a process that was just started, a spare included, to have loaded and gone quiet. */
const SETTLE_MS = 3000;

export interface CrowdFigures {
  readonly name: string;
  /** The most server processes that were seen at once. */
  readonly processes: number;
  /** The gateway and all its descendants, just after the calls. */
  readonly pssMib: number;
  /** The median for a client, the first one left out. */
  readonly connectMs: number;
}

function serversOf({ pid }: Program): number {
  return treeOf(pid).filter((each) => commandLine(each)[1] === SCRIPT).length;
}

async function timed<T>(work: () => Promise<T>): Promise<[T, number]> {
  const start = performance.now();
  return [await work(), performance.now() - start];
}

async function callEcho(session: Endpoint): Promise<void> {
  const id = nextSerial();
  const params = { name: 'echo', arguments: { message: `call ${id}` } };
  const response = await postOnce(
    session,
    JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params }),
  );
  const result = JSON.stringify(resultOf(messagesOf(response), id));
  if (!result.includes(`Echo: call ${id}`)) throw wrongAnswer(`the echo of call ${id}`, result);
}

/** Clients connect and list one after another, starting on an empty catalog. Then the first few call. */
export async function crowd(
  gateway: Gateway,
  clients: number,
  callers: number,
  options: Options,
): Promise<CrowdFigures> {
  const { program, endpoint } = await launch(gateway, 'legacy', options, EVERYTHING);
  const opened: [Endpoint, number][] = [];
  let processes = 0;
  for (let client = 0; client < clients; client++) {
    opened.push(await program.watch(timed(() => openSession(endpoint))));
    processes = Math.max(processes, serversOf(program));
  }
  for (const [session] of opened.slice(0, callers)) {
    await program.watch(callEcho(session));
    processes = Math.max(processes, serversOf(program));
  }
  const pssMib = treeOf(program.pid).reduce((sum, pid) => sum + proportionalMib(pid), 0);
  await program.stop();
  return { name: gateway.name, processes, pssMib, connectMs: median(opened.slice(1).map(([, ms]) => ms)) };
}

/** The median time of a new session's first call, with the catalog filled and `warm` spares. */
export async function firstCallMs(gateway: Gateway, warm: number, options: Options): Promise<number> {
  const { program, endpoint } = await launch(gateway, 'legacy', options, { ...EVERYTHING, warm });
  const times: number[] = [];
  // The first round fills the catalog and warms the gateway's own code, and is not counted.
  for (let round = 0; round <= options.rounds; round++) {
    const session = await program.watch(openSession(endpoint));
    await sleep(SETTLE_MS);
    const [, ms] = await program.watch(timed(() => callEcho(session)));
    times.push(ms);
  }
  await program.stop();
  return median(times.slice(1));
}
