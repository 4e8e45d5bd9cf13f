import type { Benchmark } from './benchmark.js';
import type { Contender } from './contender.js';
import { type Column, tabulate } from './report.js';
import { type Figures, runRounds } from './rounds.js';
import type { Target } from './targets.js';
import type { Workload } from './workloads.js';

interface Comparison {
  readonly suite: string;
  readonly workload: Workload;
  /** Seconds of load until the slowest contender has reached its steady speed. */
  readonly warmup: number;
  readonly contenders: readonly Contender[];
  readonly columns: readonly Column<Figures>[];
  readonly targets: readonly Target[];
}

/** A benchmark that puts the same load on each contender. */
export function comparison({ suite, workload, warmup, contenders, columns, targets }: Comparison): Benchmark {
  const title = `${suite}: ${workload.title}`;
  return {
    suite,
    workload: workload.name,
    title,
    contenders: contenders.map(({ name }) => name),
    async run(options) {
      const chosen = contenders.filter(({ name }) => options.contenders.includes(name));
      const figures = await runRounds(chosen, workload, options.warmup ?? warmup, options);
      return {
        table: tabulate(columns, figures),
        verdicts: targets.flatMap((target) => target(title, figures) ?? []),
      };
    },
  };
}
