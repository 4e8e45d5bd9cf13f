import { availableParallelism, cpus } from 'node:os';
import { parseOptions } from './options.js';
import { section, verdictSection } from './report.js';
import { browserSuite } from './suites/browser.js';
import { connectSuite } from './suites/connect.js';
import { consoleSuite } from './suites/console.js';
import { crowdSuite } from './suites/crowd.js';
import { editorsSuite } from './suites/editors.js';
import { erasSuite } from './suites/eras.js';
import { gatewaySuite } from './suites/gateway.js';
import { librarySuite } from './suites/library.js';
import { observedSuite } from './suites/observed.js';
import { remoteSuite } from './suites/remote.js';
import { replicasSuite } from './suites/replicas.js';
import { stallSuite } from './suites/stall.js';
import { temporalSuite } from './suites/temporal.js';
import { wideSuite } from './suites/wide.js';
import { stopAll } from './system/program.js';
import type { Verdict } from './targets.js';

const benchmarks = [
  ...gatewaySuite,
  ...observedSuite,
  ...stallSuite,
  ...erasSuite,
  ...browserSuite,
  ...consoleSuite,
  ...connectSuite,
  ...editorsSuite,
  ...replicasSuite,
  ...crowdSuite,
  ...librarySuite,
  ...remoteSuite,
  ...temporalSuite,
  ...wideSuite,
];
const { selected, options } = parseOptions(benchmarks);

let interrupted = false;
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, async () => {
    interrupted = true;
    await stopAll();
    process.exit(130);
  });
}

try {
  console.log(
    `Node ${process.version} on ${availableParallelism()} cores (${cpus()[0]?.model}). ` +
      `Medians of ${options.rounds} alternating rounds of ${options.seconds} s.\n`,
  );
  const verdicts: Verdict[] = [];
  for (const benchmark of selected) {
    const outcome = await benchmark.run(options);
    console.log(section(benchmark.title, outcome.table));
    verdicts.push(...outcome.verdicts);
  }
  if (verdicts.length > 0) console.log(verdictSection(verdicts));
  if (verdicts.some((verdict) => !verdict.met)) process.exitCode = 1;
} catch (error) {
  if (!interrupted) console.error(error);
  process.exitCode = 1;
} finally {
  await stopAll();
}
