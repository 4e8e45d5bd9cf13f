import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Options } from '../benchmark.js';
import { echoServerOf, textOf, wrongAnswer } from '../echo/tools.js';
import { nextSerial } from '../load.js';
import { benchFile } from '../system/paths.js';
import { peakMib } from '../system/procfs.js';
import { checkAnswer } from './answers.js';
import type { Gateway } from './gateways.js';
import type { Endpoint } from './http-connection.js';
import { launch } from './launch.js';
import { openSession, postOnce } from './session.js';

const OPENING_AT_ONCE = 16;
/** Enough for the code of every step to be compiled, so that it does not count as the sessions' memory. */
const WARM_UP_SESSIONS = 200;
const EXPECTED_SECONDS = 300;

export interface CrowdFigures {
  readonly name: string;
  /** With every session attached. */
  readonly peakMib: number;
  readonly attachedBytes: number;
  readonly dormantBytes: number;
}

interface Member {
  readonly session: Endpoint;
  readonly stream: Socket;
}

async function call(session: Endpoint): Promise<void> {
  const id = nextSerial();
  const params = { name: 'echo', arguments: { text: textOf(id), padding: 0 } };
  const response = await postOnce(
    session,
    JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params }),
  );
  checkAnswer(response, id, textOf(id), 0);
}

/** Shakes hands, lists the tools, calls one and holds a stream, as a client does. */
async function join(gateway: Endpoint): Promise<Member> {
  const session = await openSession(gateway);
  await call(session);
  const { url, headers } = session;
  const fields = Object.entries({ ...headers, Host: url.host, Accept: 'text/event-stream' });
  const stream = connect(Number(url.port), url.hostname);
  stream.write(
    `GET ${url.pathname} HTTP/1.1\r\n${fields.map((field) => `${field.join(': ')}\r\n`).join('')}\r\n`,
  );
  const head = String(await once(stream, 'data'));
  if (!head.startsWith('HTTP/1.1 200')) throw wrongAnswer('a stream', head);
  return { session, stream: stream.unref() };
}

async function gather(gateway: Endpoint, count: number): Promise<Member[]> {
  const members: Member[] = [];
  let begun = 0;
  const lane = async (): Promise<void> => {
    while (begun++ < count) members.push(await join(gateway));
  };
  await Promise.all(Array.from({ length: OPENING_AT_ONCE }, lane));
  return members;
}

async function reach({ url, headers }: Endpoint, live: number, dormant: number): Promise<void> {
  for (; ; await sleep(200, undefined, { ref: false })) {
    const status = await fetch(new URL('/api/status', url), { headers });
    const { sessions } = (await status.json()) as { sessions: { live: number; dormant: number } };
    if (sessions.live === live && sessions.dormant === dormant) return;
  }
}

/** Attaches `count` sessions to one gateway, and then drops their streams. One in a hundred then comes back. */
export async function crowd(gateway: Gateway, count: number, options: Options): Promise<CrowdFigures> {
  const moorageFlags = [
    ...options.moorageFlags,
    '--expose-gc',
    '--import',
    benchFile('gateway/preload-heap.js'),
  ];
  const server = { ...echoServerOf('legacy'), detachGrace: 5000 };
  const { program, endpoint } = await launch(gateway, 'legacy', { ...options, moorageFlags }, server);
  const retained = async (): Promise<number> => {
    const answer = program.read(/(?<=^retained )\d+/);
    program.send('');
    return Number(await answer);
  };
  const abandon = (members: readonly Member[], dormant: number): Promise<void> => {
    for (const { stream } of members) stream.destroy();
    return reach(endpoint, 0, dormant);
  };
  const measure = async (): Promise<CrowdFigures> => {
    const early = await gather(endpoint, WARM_UP_SESSIONS);
    await abandon(early, WARM_UP_SESSIONS);
    for (const { session } of early) await fetch(session.url, { method: 'DELETE', headers: session.headers });
    const empty = await retained();
    const members = await gather(endpoint, count);
    await reach(endpoint, count, 0);
    const peak = peakMib(program.pid);
    const attachedBytes = ((await retained()) - empty) / count;
    await abandon(members, count);
    const dormantBytes = ((await retained()) - empty) / count;
    for (const { session } of members.filter((_, index) => index % 100 === 0)) await call(session);
    return { name: gateway.name, peakMib: peak, attachedBytes, dormantBytes };
  };
  const figures = await program.watch(measure(), EXPECTED_SECONDS);
  await program.stop();
  return figures;
}
