import { formatNumber, percent, type Table } from '../report.js';
import type { Verdict } from '../targets.js';
import type { Cost, Measure } from './measure.js';

const OVER_PEER = 2;
const OF_BARE = 0.7;
/** How far the cost of a unit may rise before it counts as growth. Quadratic work would show as 10 or 100. */
const GROWTH_ALLOWED = 2;
const BASES = { cpu: 'CPU time', elapsed: 'calls/s' } as const;

interface Standing {
  readonly text: string;
  readonly met: boolean;
}

/** Undefined if nobody ran the cell to compare with. */
function standingOf(ours: Measure, all: readonly Measure[], basis: keyof Cost): Standing | undefined {
  const [peer, bare] = (['peer', 'limit'] as const).map((role) => {
    const others = all.filter((other) => other.role === role && other.cell === ours.cell);
    const costs = others.flatMap(({ cost }) => cost?.[basis] ?? []);
    return ours.cost && costs.length > 0 ? Math.min(...costs) / ours.cost[basis] : undefined;
  });
  if (!peer && !bare) return undefined;
  return {
    text: [peer && `${peer.toFixed(1)}×`, bare && percent(bare)].filter(Boolean).join(' '),
    met: (peer ?? 0) >= OVER_PEER || (bare ?? 0) >= OF_BARE,
  };
}

/** The CPU time for each byte, session or server, as a multiple of what it was in the smaller cell. */
function growthOf({ name, cell: { grownFrom }, cost }: Measure, all: readonly Measure[]): number | undefined {
  const smaller = all.find((other) => other.name === name && other.cell.name === grownFrom?.name)?.cost;
  return grownFrom && cost && smaller && cost.cpu / smaller.cpu / grownFrom.factor;
}

function entryOf(measure: Measure | undefined, all: readonly Measure[]): string {
  if (!measure?.cost) return measure ? 'fails' : '';
  const standing = measure.role === 'moorage' ? standingOf(measure, all, 'cpu') : undefined;
  const figures = `${formatNumber(measure.cost.cpu)} (${formatNumber(1e6 / measure.cost.elapsed)})`;
  return standing ? `${figures} ${standing.text}${standing.met ? '' : ' !'}` : figures;
}

export function tableOf(all: readonly Measure[]): Table {
  const names = [...new Set(all.map(({ name }) => name))];
  const rows = [...new Set(all.map(({ cell }) => cell))].map((cell) => {
    const inRow = all.filter((measure) => measure.cell === cell);
    const by = (name: string): Measure | undefined => inRow.find((measure) => measure.name === name);
    return [cell.name, ...names.map((name) => entryOf(by(name), all))];
  });
  return [['CPU µs/call (calls/s) ×peer %bare', ...names], ...rows];
}

/** For each of Moorage's contenders: its cells by CPU time, its cells by the clock, and its growth. */
export function verdictsOf(benchmark: string, all: readonly Measure[]): Verdict[] {
  const ours = all.filter(({ role }) => role === 'moorage');
  return [...new Set(ours.map(({ name }) => name))].flatMap((contender) => {
    const own = ours.filter(({ name }) => name === contender);
    const verdicts: Verdict[] = [];
    for (const basis of Object.keys(BASES) as (keyof Cost)[]) {
      const standings = own.flatMap((measure) => standingOf(measure, all, basis) ?? []);
      const met = standings.filter((standing) => standing.met).length;
      if (standings.length === 0) continue;
      verdicts.push({
        benchmark,
        contender,
        goal: `${OVER_PEER}× the better peer or ${percent(OF_BARE)} of bare, by ${BASES[basis]}`,
        measured: `${met} of ${standings.length} cells`,
        met: met === standings.length,
      });
    }
    const [steepest] = own
      .map((measure) => ({ cell: measure.cell.name, growth: growthOf(measure, all) ?? 0 }))
      .sort((a, b) => b.growth - a.growth);
    if (steepest?.growth) {
      verdicts.push({
        benchmark,
        contender,
        goal: `CPU time per byte, session or server within ${GROWTH_ALLOWED}×`,
        measured: `${steepest.growth.toFixed(2)}× at ${steepest.cell}`,
        met: steepest.growth <= GROWTH_ALLOWED,
      });
    }
    return verdicts;
  });
}
