import { formatNumber, percent } from './report.js';
import type { Figures } from './rounds.js';

export interface Verdict {
  readonly benchmark: string;
  readonly contender: string;
  readonly goal: string;
  readonly measured: string;
  readonly met: boolean;
}

/** Gives no verdict when the contenders that it needs were left out of the run. */
export type Target<Row = Figures> = (benchmark: string, rows: readonly Row[]) => Verdict | undefined;

export const moreCalls = (contender: string, factor: number): Target =>
  overBestPeer(contender, factor, 'the calls/s of', (figures) => figures.callsPerSecond);

export const lowerLatency = (contender: string, factor: number): Target =>
  overBestPeer(contender, factor, 'lower median than', (figures) => 1 / figures.medianMs);

/** Compares one of Moorage's paths with another of its own. */
export function shareOf(contender: string, baseline: string, share: number): Target {
  return (benchmark, rows) => {
    const [ours, base] = [contender, baseline].map((wanted) => rows.find(({ name }) => name === wanted));
    if (!ours || !base) return undefined;
    const ratio = ours.callsPerSecond / base.callsPerSecond;
    return {
      benchmark,
      contender,
      goal: `${percent(share)} of the calls/s of ${baseline}`,
      measured: percent(ratio),
      met: ratio >= share,
    };
  };
}

export function peakBelow(contender: string, limitMib: number): Target<Pick<Figures, 'name' | 'peakMib'>> {
  return (benchmark, rows) => {
    const ours = rows.find(({ name }) => name === contender);
    if (!ours) return undefined;
    return {
      benchmark,
      contender,
      goal: `peak below ${limitMib} MiB`,
      measured: `${formatNumber(ours.peakMib)} MiB`,
      met: ours.peakMib < limitMib,
    };
  };
}

function overBestPeer(
  contender: string,
  factor: number,
  relation: string,
  score: (figures: Figures) => number,
): Target {
  return (benchmark, rows) => {
    const ours = rows.find(({ name }) => name === contender);
    const [best] = rows.filter(({ role }) => role === 'peer').sort((a, b) => score(b) - score(a));
    if (!ours || !best) return undefined;
    const ratio = score(ours) / score(best);
    return {
      benchmark,
      contender,
      goal: `${factor}× ${relation} ${best.name}`,
      measured: `${formatNumber(ratio)}×`,
      met: ratio >= factor,
    };
  };
}
