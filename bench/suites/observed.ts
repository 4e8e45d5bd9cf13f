import type { Benchmark } from '../benchmark.js';
import { comparison } from '../comparison.js';
import { gatewayContender } from '../gateway/contender.js';
import { moorage, moorageShared } from '../gateway/gateways.js';
import { jwtContender } from '../gateway/jwt-contender.js';
import { callColumns, generatorColumn } from '../report.js';
import { shareOf } from '../targets.js';
import { smallCalls } from '../workloads.js';

const metrics = gatewayContender(
  moorage('moorage-metrics', 'shared', undefined, { settings: { metrics: true } }),
);
const jwtAndMetrics = jwtContender('moorage-jwt-metrics', { metrics: true });

/** What a team's checks and counts cost, beside one user's defaults. */
export const observedSuite: readonly Benchmark[] = [
  comparison({
    suite: 'observed',
    workload: smallCalls(4, 8),
    warmup: 3,
    contenders: [gatewayContender(moorageShared), metrics, jwtAndMetrics],
    columns: [...callColumns, generatorColumn],
    targets: [shareOf(jwtAndMetrics.name, moorageShared.name, 0.85)],
  }),
];
