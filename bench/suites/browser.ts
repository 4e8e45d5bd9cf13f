import type { Benchmark } from '../benchmark.js';
import { comparison } from '../comparison.js';
import { browserContender } from '../gateway/browser-contender.js';
import { gatewayContender } from '../gateway/contender.js';
import { moorage } from '../gateway/gateways.js';
import { callColumns, generatorColumn } from '../report.js';
import { oneAtATime, smallCalls } from '../workloads.js';

const contenders = [
  gatewayContender(moorage('moorage-streamable', 'isolated')),
  browserContender(moorage('moorage-browser', 'isolated')),
];

/** One gateway by two fronts. A call of the browser API costs a write more: its POST's 202, then its event. */
export const browserSuite: readonly Benchmark[] = [smallCalls(4, 8), oneAtATime].map((workload) =>
  comparison({
    suite: 'browser',
    workload,
    warmup: 3,
    contenders,
    columns: [...callColumns, generatorColumn],
    targets: [],
  }),
);
