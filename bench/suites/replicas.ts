import type { Benchmark } from '../benchmark.js';
import { comparison } from '../comparison.js';
import { gatewayContender } from '../gateway/contender.js';
import { mcpProxy, moorageShared, supergateway } from '../gateway/gateways.js';
import { replicaContender } from '../gateway/replicas.js';
import { callColumns, generatorColumn } from '../report.js';
import { moreCalls } from '../targets.js';
import { smallCalls } from '../workloads.js';

const owner = replicaContender('moorage-owner', false);
const forwarded = replicaContender('moorage-forwarded', true);

/** Needs `valkey-server` on PATH. */
export const replicasSuite: readonly Benchmark[] = [
  comparison({
    suite: 'replicas',
    workload: smallCalls(4, 8),
    warmup: 5,
    contenders: [...[supergateway, mcpProxy, moorageShared].map(gatewayContender), owner, forwarded],
    columns: [...callColumns, generatorColumn],
    targets: [moreCalls(forwarded.name, 2)],
  }),
];
