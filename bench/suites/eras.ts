import type { Benchmark } from '../benchmark.js';
import { comparison } from '../comparison.js';
import { gatewayContender } from '../gateway/contender.js';
import { bareRelay, type Gateway, mcpProxy, moorage, supergateway } from '../gateway/gateways.js';
import { callColumns, generatorColumn } from '../report.js';
import { moreCalls, shareOf } from '../targets.js';
import { modernCalls, smallCalls } from '../workloads.js';

// All are `shared`, the one mode in which a modern client reaches a legacy server without naming a scope.
const direct = moorage('moorage-direct', 'shared');
const merged: Gateway = { ...moorage('moorage-merged', 'shared'), path: '/mcp', tool: 'echo__echo' };
const bridged = moorage('moorage-bridged', 'shared', (era) => (era === 'modern' ? 'legacy' : 'modern'));

const common = { suite: 'eras', warmup: 5, columns: [...callColumns, generatorColumn] };
const ours = [direct, bridged, merged];
const detours = [bridged, merged].map(({ name }) => shareOf(name, direct.name, 0.7));

/** Each workload's client is of one era. The server is of the same era, or of the other for `moorage-bridged`. */
export const erasSuite: readonly Benchmark[] = [
  comparison({
    ...common,
    workload: modernCalls,
    contenders: [bareRelay, supergateway, mcpProxy, ...ours].map(gatewayContender),
    targets: [moreCalls(direct.name, 8), ...detours],
  }),
  comparison({
    ...common,
    workload: smallCalls(1, 8),
    contenders: ours.map(gatewayContender),
    targets: detours,
  }),
];
