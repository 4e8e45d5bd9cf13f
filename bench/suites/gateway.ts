import type { Benchmark } from '../benchmark.js';
import { comparison } from '../comparison.js';
import { gatewayContender } from '../gateway/contender.js';
import { bareRelay, mcpProxy, moorageIsolated, moorageShared, supergateway } from '../gateway/gateways.js';
import { callColumns, generatorColumn } from '../report.js';
import { lowerLatency, moreCalls, peakBelow } from '../targets.js';
import { largeResults, oneAtATime, smallCalls } from '../workloads.js';

const common = {
  suite: 'gateway',
  contenders: [bareRelay, supergateway, mcpProxy, moorageIsolated].map(gatewayContender),
  columns: [...callColumns, generatorColumn],
};

// The peers more than double their speed over their first 5,000 or so small calls, hence the long warm-ups.
export const gatewaySuite: readonly Benchmark[] = [
  comparison({
    ...common,
    workload: smallCalls(4, 8),
    warmup: 5,
    contenders: [...common.contenders, gatewayContender(moorageShared)],
    targets: [
      moreCalls(moorageIsolated.name, 6),
      moreCalls(moorageShared.name, 8),
      peakBelow(moorageIsolated.name, 120),
      peakBelow(moorageShared.name, 120),
    ],
  }),
  comparison({
    ...common,
    workload: oneAtATime,
    warmup: 7,
    targets: [lowerLatency(moorageIsolated.name, 2)],
  }),
  comparison({ ...common, workload: largeResults, warmup: 1, targets: [moreCalls(moorageIsolated.name, 8)] }),
];
