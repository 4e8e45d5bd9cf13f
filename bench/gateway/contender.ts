import type { Contender } from '../contender.js';
import { textOf } from '../echo/tools.js';
import { drive, type Lane, type Round } from '../load.js';
import type { Workload } from '../workloads.js';
import { checkAnswer } from './answers.js';
import type { Gateway } from './gateways.js';
import { type Endpoint, HttpConnection } from './http-connection.js';
import { launch } from './launch.js';
import { openSession } from './session.js';

/** Loads a gateway from this process, over Streamable HTTP. */
export function gatewayContender(gateway: Gateway): Contender {
  return {
    name: gateway.name,
    role: gateway.role,
    async start(workload, options) {
      const { program, endpoint } = await launch(gateway, options);
      const opening = Array.from({ length: workload.sessions }, () => openSession(endpoint));
      const sessions = await program.watch(Promise.all(opening));
      return { program, round: (seconds) => round(sessions, workload, seconds) };
    },
  };
}

/** Each round has its own sockets, since a gateway may close those that sit idle during the others' turns. */
async function round(sessions: readonly Endpoint[], workload: Workload, seconds: number): Promise<Round> {
  const connections = sessions.flatMap((session) =>
    Array.from({ length: workload.inFlight }, () => new HttpConnection(session)),
  );
  try {
    const lanes = connections.map((connection) => echoLane(connection, workload.padding));
    return await drive(lanes, seconds);
  } finally {
    for (const connection of connections) connection.close();
  }
}

function echoLane(connection: HttpConnection, padding: number): Lane {
  return async (id) => {
    const text = textOf(id);
    const params = `{"name":"echo","arguments":{"text":"${text}","padding":${padding}}}`;
    const response = await connection.post(
      `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${params}}`,
    );
    checkAnswer(response, id, text, padding);
  };
}
