// Who runs on each HTTP front. Each has one session and one server process, so the sharing is equal.
import type { Era } from '../echo/handshake.js';
import {
  bareRelay,
  type Gateway,
  mcpProxy,
  mcpProxyOf,
  moorage,
  supergateway,
  supergatewayOf,
} from '../gateway/gateways.js';
import type { Endpoint } from '../gateway/http-connection.js';
import { launch } from '../gateway/launch.js';
import { openSession } from '../gateway/session.js';
import { benchFile } from '../system/paths.js';
import { MANY_TOOLS } from './cells.js';
import { type Entrant, loadOn, wideServer } from './entrant.js';
import { browserWire, modernWire, oldSseWire, sessionWire } from './http-wires.js';
import type { Wire } from './wire.js';

const over =
  (open: (gateway: Endpoint) => Promise<Wire>, era: Era = 'legacy') =>
  (gateway: Gateway, server = wideServer(era === 'modern' ? 'dual' : era)): Entrant => ({
    name: gateway.name,
    role: gateway.role,
    async start(options) {
      const { program, endpoint } = await launch(gateway, era, options, server);
      const wire = await program.watch(open(endpoint));
      return {
        programs: [program],
        prepare: async (cell) => loadOn([wire], cell, [gateway.tool ?? 'carry']),
      };
    },
  });

const streamRelay = (front: 'sse' | 'browser'): Gateway => ({
  ...bareRelay,
  command: (_era, _options, server) => ({
    nodeArgs: [benchFile('wide/bare/stream-relay.js'), front, JSON.stringify(server)],
  }),
});

const ours = moorage('moorage', 'isolated');
const streamable = over(async (gateway) => sessionWire(await openSession(gateway)));
const modern = over(modernWire, 'modern');
const oldSse = over(oldSseWire);
const browser = over(browserWire);

export const streamableEntrants: readonly Entrant[] = [
  ...[bareRelay, supergateway, mcpProxy, ours].map((gateway) => streamable(gateway)),
  streamable({ ...ours, name: 'moorage-merged', path: '/mcp', tool: 'echo__carry' }),
  {
    ...streamable(
      { ...ours, name: 'moorage-filtered' },
      { ...wideServer('legacy', MANY_TOOLS + 1), excludeTools: ['tool_0'] },
    ),
    takes: (cell) => cell.tools !== undefined,
  },
];

/** supergateway starts a process for each modern request, which is not equal sharing. */
export const modernEntrants: readonly Entrant[] = [
  ...[bareRelay, mcpProxy, moorage('moorage', 'shared')].map((gateway) => modern(gateway)),
  modern(moorage('moorage-bridged', 'shared'), wideServer('legacy')),
];

export const oldSseEntrants: readonly Entrant[] = [
  ...[streamRelay('sse'), supergatewayOf('sse'), mcpProxyOf('sse')].map((gateway) =>
    oldSse({ ...gateway, path: '/sse' }),
  ),
  oldSse({ ...ours, path: '/sse/echo' }),
];

export const browserEntrants: readonly Entrant[] = [browser(streamRelay('browser')), browser(ours)];
