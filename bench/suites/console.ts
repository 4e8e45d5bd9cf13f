import type { Benchmark, Options } from '../benchmark.js';
import { nameOf, noConsole, openConsole } from '../console/cost.js';
import { SESSIONS } from '../console/crowd.js';
import { browseUnderLoad, type PageFigures } from '../console/responsiveness.js';
import { type PageName, withChromium } from '../console/tab.js';
import { type Column, callColumns, formatNumber, tabulate } from '../report.js';
import { runRounds } from '../rounds.js';
import type { Verdict } from '../targets.js';
import { smallCalls } from '../workloads.js';

/** The console polls once a second, so a round has to span several. */
const ROUND_FACTOR = 4;
const MAX_LOSS_PERCENT = 10;
const MAX_SHOWN_MS = 1000;
const MAX_STALL_MS = 200;

const workload = smallCalls(4, 8);
const load = `${formatNumber(SESSIONS)} sessions, ${workload.title}, in rounds ${ROUND_FACTOR}× as long`;
const longer = (options: Options): Options => ({ ...options, seconds: options.seconds * ROUND_FACTOR });
const watched: readonly PageName[] = ['overview', 'sessions', 'traffic'];

function below(
  benchmark: string,
  contender: string,
  what: string,
  value: number,
  limit: number,
  unit: string,
): Verdict {
  const measured = `${formatNumber(value)}${unit}`;
  return { benchmark, contender, goal: `${what} below ${limit}${unit}`, measured, met: value < limit };
}

/** Chromium runs on the same cores, so calls/s includes its share. CPU µs/call is the gateway's alone. */
const cost: Benchmark = {
  suite: 'console',
  workload: 'cost',
  title: `console: what it costs, with ${load}`,
  contenders: [noConsole.name, ...watched.map(nameOf)],
  run: (options) =>
    withChromium(async (browser) => {
      const contenders = [noConsole, ...watched.map((page) => openConsole(browser, page))];
      const chosen = contenders.filter(({ name }) => options.contenders.includes(name));
      const rows = await runRounds(chosen, workload, options.warmup ?? 2, longer(options));
      const alone = rows.find(({ name }) => name === noConsole.name);
      const verdicts = rows.flatMap((row) => {
        if (!alone || row === alone) return [];
        const loss = 100 * (1 - row.callsPerSecond / alone.callsPerSecond);
        return below('console: cost', row.name, 'loss of calls/s', loss, MAX_LOSS_PERCENT, '%');
      });
      return { table: tabulate(callColumns, rows), verdicts };
    }),
};

const pageColumns: readonly Column<PageFigures>[] = [
  ['Page', (row) => row.name],
  ['Shown after ms', (row) => formatNumber(row.shownMs)],
  ['Longest stall ms', (row) => (row.stallMs < 50 ? 'under 50' : formatNumber(row.stallMs))],
  ['Calls/s meanwhile', (row) => formatNumber(row.callsPerSecond)],
];

const responsiveness: Benchmark = {
  suite: 'console',
  workload: 'responsiveness',
  title: `console: how it responds, with ${load}`,
  contenders: ['console'],
  async run(options) {
    const rows = await withChromium((browser) => browseUnderLoad(browser, workload, longer(options)));
    return {
      table: tabulate(pageColumns, rows),
      verdicts: rows.flatMap(({ name, shownMs, stallMs }) => [
        below('console: responsiveness', name, 'time to show', shownMs, MAX_SHOWN_MS, ' ms'),
        below('console: responsiveness', name, 'longest stall', stallMs, MAX_STALL_MS, ' ms'),
      ]),
    };
  },
};

export const consoleSuite: readonly Benchmark[] = [cost, responsiveness];
