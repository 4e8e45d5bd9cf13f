import type { Options } from '../benchmark.js';
import type { Runner } from '../contender.js';
import { round } from '../gateway/contender.js';
import { moorageShared } from '../gateway/gateways.js';
import type { Endpoint } from '../gateway/http-connection.js';
import { launch } from '../gateway/launch.js';
import { openSession } from '../gateway/session.js';
import type { Workload } from '../workloads.js';

export const SESSIONS = 1000;

export interface Crowd extends Runner {
  /** Signs in to the gateway's console. */
  readonly link: string;
}

/** A gateway that holds `SESSIONS` sessions, of which the workload's own make the calls. */
export async function startCrowd(workload: Workload, options: Options): Promise<Crowd> {
  const { program, endpoint } = await launch(moorageShared, workload.era, options);
  const sessions: Endpoint[] = [];
  while (sessions.length < SESSIONS) sessions.push(await program.watch(openSession(endpoint)));
  const callers = sessions.slice(-workload.sessions);
  return {
    program,
    link: `${endpoint.url.origin}/#token=${endpoint.headers.Authorization?.replace('Bearer ', '')}`,
    round: (seconds) => round(callers, 'echo', workload, seconds),
  };
}
