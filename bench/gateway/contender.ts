import type { Contender } from '../contender.js';
import { modernMeta } from '../echo/handshake.js';
import { textOf } from '../echo/tools.js';
import { drive, type Lane, type Round } from '../load.js';
import type { Workload } from '../workloads.js';
import { checkAnswer } from './answers.js';
import type { Gateway } from './gateways.js';
import { type Endpoint, HttpConnection } from './http-connection.js';
import { launch } from './launch.js';
import { openModern, openSession } from './session.js';

/** Loads a gateway from this process, over Streamable HTTP. */
export function gatewayContender(gateway: Gateway): Contender {
  return {
    name: gateway.name,
    role: gateway.role,
    async start(workload, options) {
      const { program, endpoint } = await launch(gateway, workload.era, options);
      const { tool = 'echo' } = gateway;
      const opening = Array.from({ length: workload.sessions }, () =>
        workload.era === 'modern' ? openModern(endpoint, tool) : openSession(endpoint),
      );
      const sessions = await program.watch(Promise.all(opening));
      return { program, round: (seconds) => round(sessions, tool, workload, seconds) };
    },
  };
}

/** Each round has its own sockets, since a gateway may close those that sit idle during the others' turns. */
export async function round(
  sessions: readonly Endpoint[],
  tool: string,
  workload: Workload,
  seconds: number,
): Promise<Round> {
  const connections = sessions.flatMap((session) =>
    Array.from({ length: workload.inFlight }, () => new HttpConnection(session)),
  );
  try {
    const lanes = connections.map((connection) => echoLane(connection, tool, workload));
    return await drive(lanes, seconds);
  } finally {
    for (const connection of connections) connection.close();
  }
}

function echoLane(connection: HttpConnection, tool: string, { era, padding }: Workload): Lane {
  const meta = era === 'modern' ? `,"_meta":${JSON.stringify(modernMeta)}` : '';
  return async (id) => {
    const text = textOf(id);
    const params = `{"name":"${tool}","arguments":{"text":"${text}","padding":${padding}}${meta}}`;
    const response = await connection.post(
      `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${params}}`,
    );
    checkAnswer(response, id, text, padding);
  };
}
