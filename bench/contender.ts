import type { Options } from './benchmark.js';
import type { Round } from './load.js';
import type { Program } from './system/program.js';
import type { Workload } from './workloads.js';

export interface Contender {
  readonly name: string;
  /** Targets compare Moorage with the best `peer`. A `limit` shows what the machine allows. */
  readonly role: 'moorage' | 'peer' | 'limit';
  /** Starts a fresh process, ready for this workload. */
  start(workload: Workload, options: Options): Promise<Runner>;
}

export interface Runner {
  /** The process whose CPU time and memory are reported. */
  readonly program: Program;
  round(seconds: number): Promise<Round>;
  /** These two are not measured. */
  beforeRound?(): Promise<void>;
  afterRound?(): Promise<void>;
}
