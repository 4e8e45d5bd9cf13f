import type { Benchmark } from '../benchmark.js';
import { type CrowdFigures, crowd } from '../gateway/crowd.js';
import { moorageShared } from '../gateway/gateways.js';
import { startCluster } from '../gateway/replicas.js';
import { type Column, formatNumber, tabulate } from '../report.js';
import { peakBelow, type Verdict } from '../targets.js';

const SESSIONS = 10_000;
const REPLICA = 'moorage-replica';
const title = `crowd: ${formatNumber(SESSIONS)} sessions on a shared server`;

const columns: readonly Column<CrowdFigures>[] = [
  ['Contender', (row) => row.name],
  ['Peak MiB, all attached', (row) => formatNumber(row.peakMib)],
  ['Heap bytes per attached session', (row) => formatNumber(row.attachedBytes)],
  ['Heap bytes per dormant session', (row) => formatNumber(row.dormantBytes)],
];

const slim = ({ name, dormantBytes }: CrowdFigures): Verdict => ({
  benchmark: title,
  contender: name,
  goal: 'below 2 KiB per dormant session',
  measured: `${formatNumber(dormantBytes / 1024)} KiB`,
  met: dormantBytes < 2048,
});

/** Needs a limit on open files above the number of sessions, and for the replica `valkey-server` on PATH. */
export const crowdSuite: readonly Benchmark[] = [
  {
    suite: 'crowd',
    workload: 'sessions',
    title,
    contenders: [moorageShared.name, REPLICA],
    async run(options) {
      const rows: CrowdFigures[] = [];
      if (options.contenders.includes(moorageShared.name))
        rows.push(await crowd(moorageShared, SESSIONS, options));
      if (options.contenders.includes(REPLICA))
        rows.push(await crowd(await startCluster({ ...moorageShared, name: REPLICA }), SESSIONS, options));
      return {
        table: tabulate(columns, rows),
        verdicts: rows.flatMap((row) => [peakBelow(row.name, 400)(title, rows) ?? [], slim(row)].flat()),
      };
    },
  },
];
