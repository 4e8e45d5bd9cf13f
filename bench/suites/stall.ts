import type { Benchmark } from '../benchmark.js';
import { moorageIsolated, moorageShared } from '../gateway/gateways.js';
import { type Flood, type StallFigures, stall } from '../gateway/stall.js';
import { type Column, formatNumber, tabulate } from '../report.js';
import { peakBelow } from '../targets.js';

/** At this size the default caps on a backlog, by count and by bytes, are both nearly full. */
const flood: Flood = { count: 25_000, bytesEach: 16_000 };
const title = `stall: ${(flood.count * flood.bytesEach) / 1e6} MB of events to a client that has stopped reading`;
const gateways = [moorageIsolated, moorageShared];

const columns: readonly Column<StallFigures>[] = [
  ['Contender', (row) => row.name],
  ['Peak MiB', (row) => formatNumber(row.peakMib)],
  ['Seconds to write', (row) => formatNumber(row.seconds)],
  ['Events delivered', (row) => `${row.delivered} of ${flood.count}`],
];

export const stallSuite: readonly Benchmark[] = [
  {
    suite: 'stall',
    workload: 'flood',
    title,
    contenders: gateways.map(({ name }) => name),
    async run(options) {
      const rows: StallFigures[] = [];
      for (const gateway of gateways) {
        if (options.contenders.includes(gateway.name)) rows.push(await stall(gateway, flood, options));
      }
      return {
        table: tabulate(columns, rows),
        verdicts: rows.flatMap(({ name }) => peakBelow(name, 200)(title, rows) ?? []),
      };
    },
  },
];
