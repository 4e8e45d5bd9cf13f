import type { Benchmark } from '../benchmark.js';
import { comparison } from '../comparison.js';
import { callColumns } from '../report.js';
import { moreCalls } from '../targets.js';
import { temporalContenders } from '../temporal/contenders.js';

const WORKFLOWS = 16;

export const temporalSuite: readonly Benchmark[] = [
  comparison({
    suite: 'temporal',
    workload: {
      name: 'activities',
      title: `one activity a call, ${WORKFLOWS} workflows at once, one shared server`,
      era: 'legacy',
      sessions: WORKFLOWS,
      inFlight: 1,
      padding: 0,
    },
    warmup: 5,
    contenders: temporalContenders,
    columns: callColumns,
    targets: [moreCalls('moorage', 0.9)],
  }),
];
