import type { Options } from '../benchmark.js';
import { median } from '../statistics.js';
import { cpuSeconds } from '../system/procfs.js';
import { type Cell, smallCell } from './cells.js';
import type { Entrant, Running } from './entrant.js';

/** Microseconds for one call: of the contender's CPU, and of the clock. */
export interface Cost {
  readonly cpu: number;
  readonly elapsed: number;
}

export interface Measure extends Pick<Entrant, 'name' | 'role'> {
  readonly cell: Cell;
  /** Undefined for a peer that refused the work, got it wrong or hung. */
  readonly cost: Cost | undefined;
}

/** The peers more than double their speed over the first half of these. */
const WARMUP_CALLS = 10_000;
const WARMUP_SECONDS = 2.5;
/** A cell gets this share of `--seconds`, and goes on for `MIN_CALLS` unless that takes longer than all of it. */
const ROUND_SHARE = 1 / 5;
const MIN_CALLS = 2;
/** A peer that drops a large request or its progress may never answer. */
const PEER_PATIENCE_SECONDS = 10;

const isHuge = (cell: Cell): boolean => cell.name.startsWith('10 MB');

async function warmUp({ prepare }: Running, limit: number): Promise<void> {
  const { round, finish } = await prepare(smallCell);
  const end = performance.now() + limit * 1000;
  for (let calls = 0; calls < WARMUP_CALLS && performance.now() < end; ) calls += (await round(0.1)).calls;
  await finish?.();
}

async function costOf({ programs, prepare }: Running, cell: Cell, seconds: number): Promise<Cost> {
  const { round, finish } = await prepare(cell);
  const cpuNow = (): number => programs.reduce((sum, { pid }) => sum + cpuSeconds(pid), 0);
  const timed = async (length: number, minCalls: number): Promise<Cost> => {
    const before = cpuNow();
    let [calls, elapsed] = [0, 0];
    do {
      const done = await round(length);
      calls += done.calls;
      elapsed += done.seconds;
    } while (calls < minCalls && elapsed < seconds);
    return { cpu: ((cpuNow() - before) * 1e6) / calls, elapsed: (elapsed * 1e6) / calls };
  };
  try {
    const length = seconds * ROUND_SHARE * (cell.length ?? 1);
    const first = await timed(length / 3, 1);
    // The first round warms up, unless one call is so slow that it makes no difference.
    return isHuge(cell) && first.elapsed > seconds * 1e6 ? first : await timed(length, MIN_CALLS);
  } finally {
    await finish?.();
  }
}

async function stop(running: Running | undefined): Promise<void> {
  for (const program of running?.programs ?? []) await program.stop();
}

function medianCost(costs: readonly Cost[]): Cost {
  return { cpu: median(costs.map(({ cpu }) => cpu)), elapsed: median(costs.map(({ elapsed }) => elapsed)) };
}

/** The contenders take turns at each cell, round after round. A failure of Moorage or of a bare relay rejects. */
export async function measure(
  entrants: readonly Entrant[],
  cells: readonly Cell[],
  options: Options,
): Promise<Measure[]> {
  const started = new Map<Entrant, Running>();

  async function round(entrant: Entrant, cell: Cell): Promise<Cost | undefined> {
    const { name, role } = entrant;
    const running = started.get(entrant) ?? (await entrant.start(options));
    const [program] = running.programs;
    // Small calls warm nothing that the cells of megabytes run.
    if (!started.has(entrant) && !isHuge(cell))
      await program.watch(warmUp(running, options.warmup ?? WARMUP_SECONDS));
    started.set(entrant, running);
    const patience = role === 'peer' && (cell.up || cell.progress) ? PEER_PATIENCE_SECONDS : undefined;
    try {
      return await program.watch(costOf(running, cell, options.seconds), options.seconds, patience);
    } catch (error) {
      if (role !== 'peer') throw error;
      const cause = `${(error as Error).cause}`.replace(/\s+/g, ' ').slice(0, 100);
      console.error(`${name} fails "${cell.name}": ${cause}`);
      started.delete(entrant);
      await stop(running);
      return undefined;
    }
  }

  const measures: Measure[] = [];
  for (const cell of cells) {
    const takers = entrants.filter((entrant) => entrant.takes?.(cell) ?? true);
    const costs = new Map(takers.map((entrant): [Entrant, Cost[]] => [entrant, []]));
    const inTurn = new Set(takers);
    for (let turn = 0; turn < options.rounds; turn++) {
      for (const entrant of inTurn) {
        const cost = await round(entrant, cell);
        if (cost) costs.get(entrant)?.push(cost);
        // A call that outlasts a whole round is a long sample by itself.
        if (!cost || cost.elapsed > options.seconds * 1e6) inTurn.delete(entrant);
      }
    }
    for (const [{ name, role }, all] of costs)
      measures.push({ name, role, cell, cost: all.length > 0 ? medianCost(all) : undefined });
  }
  await Promise.all([...started.values()].map(stop));
  return measures;
}
