import { type Browser, chromium, type Page } from 'playwright-core';
import which from 'which';

/** Each page's address, and what it holds once it has its data. */
export const PAGES = {
  overview: ['#/', 'table[aria-label=Servers] tbody tr'],
  connections: ['#/connections', 'table[aria-label=Connections] tbody tr'],
  sessions: ['#/sessions', 'table[aria-label=Sessions] tbody tr:nth-child(50)'],
  traffic: ['#/traffic', 'table[aria-label=Calls] tbody tr'],
  logs: ['#/logs', 'table[aria-label="Log lines"] tbody tr'],
} as const;

export type PageName = keyof typeof PAGES;

/** Runs in the page. Resolves with the milliseconds until the frame after `selector` matched. */
const VISIT = `async (address, selector) => {
  const start = performance.now();
  const frame = () => new Promise(requestAnimationFrame);
  location.hash = address;
  while (!document.querySelector(selector)) await frame();
  await frame();
  return performance.now() - start;
}`;

const WATCH_TASKS = `
  globalThis.longTasks = [];
  new PerformanceObserver((list) => longTasks.push(...list.getEntries())).observe({ type: 'longtask' });`;

export async function withChromium<Result>(use: (browser: Browser) => Promise<Result>): Promise<Result> {
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
  const browser = await chromium.launch({ executablePath: await which('chromium'), args });
  return use(browser).finally(() => browser.close());
}

/** A console in Chromium. */
export class Tab {
  private constructor(private readonly page: Page) {}

  /** It shows the overview. */
  static async open(browser: Browser, link: string): Promise<Tab> {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.addInitScript(WATCH_TASKS);
    await page.goto(link);
    await page.waitForSelector(PAGES.overview[1]);
    return new Tab(page);
  }

  /** Resolves with the milliseconds that the page took to show its data. */
  visit(name: PageName): Promise<number> {
    return this.page.evaluate(`(${VISIT})(...${JSON.stringify(PAGES[name])})`);
  }

  /** The longest that input would have had to wait since the last call, in milliseconds. Zero means under 50. */
  longestStall(): Promise<number> {
    return this.page.evaluate('Math.max(0, ...longTasks.splice(0).map((task) => task.duration))');
  }

  close(): Promise<void> {
    return this.page.close();
  }
}
