// Session churn, and ten times the usual number of sessions and of servers, over Streamable HTTP.
import { wrongAnswer } from '../echo/tools.js';
import { bareRelayOf, type Gateway, mcpProxy, moorage, supergateway } from '../gateway/gateways.js';
import type { Endpoint } from '../gateway/http-connection.js';
import { launch } from '../gateway/launch.js';
import { type ServerEntry, serverNames } from '../gateway/server-entry.js';
import { openSession, postOnce } from '../gateway/session.js';
import { drive, type Lane } from '../load.js';
import { type Cell, smallCell } from './cells.js';
import { type Entrant, loadOn, type Running, wideServer } from './entrant.js';
import { sessionWire } from './http-wires.js';
import { laneOn } from './wire.js';

interface ScaleCell extends Cell {
  readonly sessions?: number;
  readonly servers?: number;
  /** Each turn is a whole session: handshake, list, one call and DELETE. */
  readonly churns?: boolean;
}

const USUAL = 4;
const TOOLS = 20;
const LENGTH = 5;

/** The same work at the usual number and at ten times that. One turn may then cost `factor` times as much. */
function tenfold(unit: 'sessions' | 'servers', factor: number, more: Partial<ScaleCell> = {}): ScaleCell[] {
  const nameAt = (count: number): string => `${count} ${unit}${more.name ?? ''}`;
  const at = (count: number): ScaleCell => ({
    ...smallCell,
    length: LENGTH,
    ...more,
    name: nameAt(count),
    [unit]: count,
  });
  return [at(USUAL), { ...at(USUAL * 10), grownFrom: { name: nameAt(USUAL), factor } }];
}

export const sessionCells: readonly ScaleCell[] = [
  { name: 'churn', length: LENGTH, inFlight: 2, churns: true },
  ...tenfold('sessions', 1),
];

export const serverCells: readonly ScaleCell[] = [
  ...tenfold('servers', 1),
  ...tenfold('servers', 10, { name: ', churn', inFlight: 2, churns: true }),
].sort((a, b) => (a.servers ?? 0) - (b.servers ?? 0));

function churn(gateway: Endpoint, tool: string): Lane {
  return async (serial) => {
    const session = await openSession(gateway);
    const wire = sessionWire(session);
    await laneOn(wire, smallCell, tool)(serial).finally(wire.hangUp);
    const { status, body } = await postOnce({ ...session, method: 'DELETE' }, '');
    if (status >= 300) throw wrongAnswer('the end of the session', `${status} ${body}`);
  };
}

/** With `copies`, the gateway has that many servers, and runs only the cells for that number. */
function entrant(gateway: Gateway, copies?: number): Entrant {
  const server: ServerEntry = { ...wideServer('legacy', TOOLS), ...(copies && { copies }) };
  const tools = copies ? serverNames(server).map((name) => `${name}__carry`) : ['carry'];
  return {
    name: gateway.name,
    role: gateway.role,
    // A bare relay merges no handshakes or lists, so it has no churn to compare on the merged endpoint.
    takes: ({ servers, churns }: ScaleCell) =>
      servers === copies && !(copies && churns && gateway.role === 'limit'),
    async start(options): Promise<Running> {
      const { program, endpoint } = await launch(gateway, 'legacy', options, server);
      const sessions: Endpoint[] = [];
      return {
        programs: [program],
        async prepare(cell: ScaleCell) {
          if (cell.churns) {
            const lanes = Array<Lane>(cell.inFlight).fill(churn(endpoint, tools[0] as string));
            return { round: (seconds) => drive(lanes, seconds) };
          }
          while (sessions.length < (cell.sessions ?? 1)) sessions.push(await openSession(endpoint));
          return loadOn(sessions.map(sessionWire), cell, tools);
        },
      };
    },
  };
}

export const isolatedEntrants = [bareRelayOf('isolated'), supergateway, moorage('moorage', 'isolated')].map(
  (gateway) => entrant(gateway),
);

export const sharedEntrants = [bareRelayOf('shared'), mcpProxy, moorage('moorage', 'shared')].map((gateway) =>
  entrant(gateway),
);

/** Neither peer serves more than one server. */
export const mergedEntrants = [USUAL, USUAL * 10].flatMap((copies) => [
  entrant(bareRelayOf('shared'), copies),
  entrant({ ...moorage('moorage', 'shared'), path: '/mcp' }, copies),
]);
