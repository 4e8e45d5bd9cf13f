import { Command, InvalidArgumentError, Option } from 'commander';
import type { Benchmark, Options } from './benchmark.js';

interface Flags {
  suite: string[];
  workload: string[];
  contender: string[];
  cell?: RegExp;
  rounds: number;
  seconds: number;
  warmup?: number;
  nodeFlag?: string[];
}

/** Reads the command line. Exits with a message if it is wrong or selects nothing. */
export function parseOptions(benchmarks: readonly Benchmark[]): { selected: Benchmark[]; options: Options } {
  const pick = (kind: string, namesOf: (benchmark: Benchmark) => string | readonly string[]): Option => {
    const names = [...new Set(benchmarks.flatMap(namesOf))];
    return new Option(`--${kind} <names...>`, `${kind}s to run`).choices(names).default(names, 'all');
  };
  const command = new Command('npm run bench --')
    .description(
      'Measures Moorage beside its peers. Needs Linux. Exits with 1 on a missed target or a wrong answer.',
    )
    .addOption(pick('suite', (benchmark) => benchmark.suite))
    .addOption(pick('workload', (benchmark) => benchmark.workload))
    .addOption(pick('contender', (benchmark) => benchmark.contenders))
    .option(
      '--cell <pattern>',
      'cells of the wide suite to run, as in "10 MB.*up"',
      (text) => new RegExp(text),
    )
    .option('--rounds <count>', 'rounds for each contender', count, 5)
    .option('--seconds <seconds>', 'length of a round', duration, 0.75)
    .option('--warmup <seconds>', "load before the first round (default: each benchmark's own)", duration)
    .option('--node-flag <flags...>', "for Moorage's process; repeatable, as in --node-flag=--cpu-prof")
    .parse();
  if (process.platform !== 'linux') command.error('error: the benchmark reads /proc, so it needs Linux');

  const {
    suite,
    workload,
    contender,
    cell: cells = /./,
    rounds,
    seconds,
    warmup,
    nodeFlag = [],
  } = command.opts<Flags>();
  const selected = benchmarks.filter(
    (benchmark) =>
      suite.includes(benchmark.suite) &&
      workload.includes(benchmark.workload) &&
      benchmark.contenders.some((name) => contender.includes(name)),
  );
  if (selected.length === 0) command.error('error: no benchmark has that suite, workload and contender');
  return {
    selected,
    options: { rounds, seconds, warmup, contenders: contender, cells, moorageFlags: nodeFlag },
  };
}

function duration(text: string): number {
  const value = Number(text);
  if (!Number.isFinite(value) || value <= 0) throw new InvalidArgumentError('Expected a positive number.');
  return value;
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a positive whole number.');
  return Number(text);
}
