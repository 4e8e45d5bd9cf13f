import type { Benchmark } from '../benchmark.js';
import { type Cell, frontCells } from '../wide/cells.js';
import { connectEntrants } from '../wide/connect.js';
import type { Entrant } from '../wide/entrant.js';
import { browserEntrants, modernEntrants, oldSseEntrants, streamableEntrants } from '../wide/fronts.js';
import { libraryEntrants } from '../wide/in-process.js';
import { tableOf, verdictsOf } from '../wide/judge.js';
import { measure } from '../wide/measure.js';
import {
  isolatedEntrants,
  mergedEntrants,
  serverCells,
  sessionCells,
  sharedEntrants,
} from '../wide/scale.js';

function table(
  workload: string,
  subject: string,
  entrants: readonly Entrant[],
  cells: readonly Cell[] = frontCells,
): Benchmark {
  return {
    suite: 'wide',
    workload,
    title: `wide: ${subject} (! marks a miss)`,
    contenders: entrants.map(({ name }) => name),
    async run(options) {
      const measures = await measure(
        entrants.filter(({ name }) => options.contenders.includes(name)),
        cells.filter(({ name }) => options.cells.test(name)),
        options,
      );
      return { table: tableOf(measures), verdicts: verdictsOf(`wide: ${subject}`, measures) };
    },
  };
}

export const wideSuite: readonly Benchmark[] = [
  table('streamable', 'Streamable HTTP, legacy', streamableEntrants),
  table('modern', 'Streamable HTTP, modern', modernEntrants),
  table('sse', 'old SSE', oldSseEntrants),
  table('browser', 'the browser API', browserEntrants),
  table('stdio', 'moorage connect', connectEntrants),
  table('call-tool', 'pool.callTool()', libraryEntrants('clients')),
  table('transport', 'pool.transport()', libraryEntrants('transports')),
  table('sessions', 'isolated sessions', isolatedEntrants, sessionCells),
  table('sessions', 'shared sessions', sharedEntrants, sessionCells),
  table('servers', 'merged servers', mergedEntrants, serverCells),
];
