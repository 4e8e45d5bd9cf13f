import type { Table } from './report.js';
import type { Verdict } from './targets.js';

export interface Options {
  readonly rounds: number;
  readonly seconds: number;
  /** Replaces each benchmark's own warm-up time. */
  readonly warmup: number | undefined;
  /** Names of the contenders to run. */
  readonly contenders: readonly string[];
  /** Matches the names of the wide suite's cells to run. */
  readonly cells: RegExp;
  /** Node flags for Moorage's own process. */
  readonly moorageFlags: readonly string[];
}

export interface Outcome {
  readonly table: Table;
  readonly verdicts: readonly Verdict[];
}

/** One workload of one suite: a table in the report. A wrong answer rejects `run`. */
export interface Benchmark {
  readonly suite: string;
  readonly workload: string;
  readonly title: string;
  readonly contenders: readonly string[];
  run(options: Options): Promise<Outcome>;
}
