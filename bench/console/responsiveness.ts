import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from 'playwright-core';
import type { Options } from '../benchmark.js';
import { median } from '../statistics.js';
import type { Workload } from '../workloads.js';
import { startCrowd } from './crowd.js';
import { PAGES, type PageName, Tab } from './tab.js';

const BURST_SECONDS = 0.5;

/** Medians across rounds. */
export interface PageFigures {
  readonly name: PageName;
  readonly shownMs: number;
  readonly stallMs: number;
  readonly callsPerSecond: number;
}

/** Goes from page to page, and stays on each for a round, while the load runs. */
export async function browseUnderLoad(
  browser: Browser,
  workload: Workload,
  options: Options,
): Promise<PageFigures[]> {
  const { program, link, round } = await startCrowd(workload, options);
  const tab = await Tab.open(browser, link);
  // The tab starts on the overview, so that comes last.
  const names = (Object.keys(PAGES) as PageName[]).toReversed();
  const visits: PageFigures[] = [];

  async function stayOn(name: PageName): Promise<PageFigures> {
    let isStaying = true;
    const load = async (): Promise<number> => {
      const rates: number[] = [];
      while (isStaying) rates.push(await round(BURST_SECONDS).then(({ calls, seconds }) => calls / seconds));
      return median(rates);
    };
    const look = async (): Promise<Pick<PageFigures, 'shownMs' | 'stallMs'>> => {
      await tab.longestStall();
      const shownMs = await tab.visit(name);
      await sleep(options.seconds * 1000);
      return { shownMs, stallMs: await tab.longestStall() };
    };
    const [callsPerSecond, seen] = await Promise.all([load(), look().finally(() => (isStaying = false))]);
    return { name, callsPerSecond, ...seen };
  }

  await program.watch(round(options.warmup ?? 2));
  for (let count = 0; count < options.rounds; count++) {
    for (const name of names) visits.push(await program.watch(stayOn(name), options.seconds));
  }
  await tab.close();
  await program.stop();
  return names.toReversed().map((name) => {
    const across = (figure: Exclude<keyof PageFigures, 'name'>): number =>
      median(visits.filter((visit) => visit.name === name).map((visit) => visit[figure]));
    return {
      name,
      shownMs: across('shownMs'),
      stallMs: across('stallMs'),
      callsPerSecond: across('callsPerSecond'),
    };
  });
}
