import type { Browser } from 'playwright-core';
import type { Contender } from '../contender.js';
import { startCrowd } from './crowd.js';
import { type PageName, Tab } from './tab.js';

/** Long enough to get the calls that the traffic page waits for. */
const PRIMING_SECONDS = 0.05;

export const noConsole: Contender = { name: 'no-console', role: 'limit', start: startCrowd };

export const nameOf = (page: PageName): string => `console-${page}`;

/** The tab is open only in this contender's rounds, so that Chromium takes no CPU from the others. */
export function openConsole(browser: Browser, page: PageName): Contender {
  return {
    name: nameOf(page),
    role: 'moorage',
    async start(workload, options) {
      const { program, link, round } = await startCrowd(workload, options);
      let tab: Tab | undefined;
      return {
        program,
        round,
        async beforeRound() {
          tab = await Tab.open(browser, link);
          await round(PRIMING_SECONDS);
          await tab.visit(page);
        },
        afterRound: async () => tab?.close(),
      };
    },
  };
}
