import type { Benchmark } from '../benchmark.js';
import { comparison } from '../comparison.js';
import { libraryContender } from '../library/contender.js';
import { remoteClients, remoteSdkV1 } from '../library/remote-clients.js';
import { callColumns } from '../report.js';
import { moreCalls } from '../targets.js';
import { modernCalls, smallCalls } from '../workloads.js';

const common = { suite: 'remote', warmup: 5, columns: callColumns, targets: [moreCalls('moorage', 2)] };

/** The first SDK does not speak the modern era. */
const modernClients = remoteClients.filter((client) => client !== remoteSdkV1);

export const remoteSuite: readonly Benchmark[] = [
  comparison({
    ...common,
    workload: smallCalls(1, 8),
    contenders: remoteClients.map(libraryContender('http')),
  }),
  comparison({ ...common, workload: modernCalls, contenders: modernClients.map(libraryContender('http')) }),
];
