import type { Options } from './benchmark.js';
import type { Contender, Runner } from './contender.js';
import type { Round } from './load.js';
import { median } from './statistics.js';
import { cpuSeconds, peakMib } from './system/procfs.js';
import type { Workload } from './workloads.js';

/** One contender on one workload. Memory is the peak of the whole run; the rest are medians across rounds. */
export interface Figures {
  readonly name: string;
  readonly role: Contender['role'];
  readonly callsPerSecond: number;
  /** The gap between the fastest and the slowest round, as a share of `callsPerSecond`. */
  readonly spread: number;
  readonly medianMs: number;
  readonly p99Ms: number;
  readonly cpuMicrosPerCall: number;
  readonly peakMib: number;
  /** The share of one core that this process used. */
  readonly generatorShare: number;
}

interface Sample extends Round {
  readonly cpuSeconds: number;
  readonly generatorSeconds: number;
}

interface Entry {
  readonly contender: Contender;
  readonly runner: Runner;
  readonly samples: Sample[];
}

/** Contenders take turns, in reverse every other round, so that a drift in the machine's speed favours none. */
export async function runRounds(
  contenders: readonly Contender[],
  workload: Workload,
  warmup: number,
  options: Options,
): Promise<Figures[]> {
  const entries: Entry[] = [];
  for (const contender of contenders) {
    const runner = await contender.start(workload, options);
    await sample(runner, warmup);
    entries.push({ contender, runner, samples: [] });
  }
  for (let round = 0; round < options.rounds; round++) {
    for (const { runner, samples } of round % 2 === 0 ? entries : entries.toReversed()) {
      samples.push(await sample(runner, options.seconds));
    }
  }
  const figures = entries.map(summarize);
  await Promise.all(entries.map(({ runner }) => runner.program.stop()));
  return figures;
}

async function sample({ program, round, beforeRound, afterRound }: Runner, seconds: number): Promise<Sample> {
  if (beforeRound) await program.watch(beforeRound());
  const cpuBefore = cpuSeconds(program.pid);
  const generatorBefore = cpuSeconds(process.pid);
  const result = await program.watch(round(seconds), seconds);
  const taken = {
    ...result,
    cpuSeconds: cpuSeconds(program.pid) - cpuBefore,
    generatorSeconds: cpuSeconds(process.pid) - generatorBefore,
  };
  await afterRound?.();
  return taken;
}

function summarize({ contender, runner, samples }: Entry): Figures {
  const across = (figure: (sample: Sample) => number): number => median(samples.map(figure));
  const rates = samples.map(({ calls, seconds }) => calls / seconds);
  return {
    name: contender.name,
    role: contender.role,
    callsPerSecond: median(rates),
    spread: (Math.max(...rates) - Math.min(...rates)) / median(rates),
    medianMs: across(({ medianMs }) => medianMs),
    p99Ms: across(({ p99Ms }) => p99Ms),
    cpuMicrosPerCall: across(({ cpuSeconds, calls }) => (cpuSeconds * 1e6) / calls),
    peakMib: peakMib(runner.program.pid),
    generatorShare: across(({ generatorSeconds, seconds }) => generatorSeconds / seconds),
  };
}
