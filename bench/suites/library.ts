import type { Benchmark } from '../benchmark.js';
import { comparison } from '../comparison.js';
import { clientLibraries } from '../library/clients.js';
import { libraryContender } from '../library/contender.js';
import { callColumns } from '../report.js';
import { moreCalls } from '../targets.js';
import { largeResults, smallCalls } from '../workloads.js';

const common = {
  suite: 'library',
  contenders: clientLibraries.map(libraryContender('stdio')),
  columns: callColumns,
};

export const librarySuite: readonly Benchmark[] = [
  comparison({ ...common, workload: smallCalls(1, 64), warmup: 2, targets: [moreCalls('moorage', 1.5)] }),
  comparison({ ...common, workload: largeResults, warmup: 1, targets: [moreCalls('moorage', 1.2)] }),
];
