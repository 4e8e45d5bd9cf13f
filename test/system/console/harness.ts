import { fileURLToPath } from 'node:url';
import { type Browser, chromium, type Locator, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import which from 'which';
import { gatewayFor, TOKEN } from '../../support/gateway.js';

/** Sent by servers and clients. Wherever it is taken for markup, an element with the class `injected` appears. */
export const HTML = '<img class="injected" src=x onerror="alert(1)"><b class="injected">bold</b>';

export const showcase = (settings = {}) => ({
  command: process.execPath,
  args: [fileURLToPath(new URL('showcase.js', import.meta.url))],
  env: { HTML },
  ...settings,
});

let browser: Browser;
beforeAll(async () => {
  // The OAuth provider's login form links to a font on the web.
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
  browser = await chromium.launch({ executablePath: await which('chromium'), args });
});
afterAll(() => browser?.close());

/** A tab that fails the test on an error, a policy violation, injected markup, or a request to another origin. */
export async function newTab(origin: string): Promise<Page> {
  const context = await browser.newContext({
    permissions: ['clipboard-read', 'clipboard-write'],
    // Without a GPU, each frame of an animation is drawn on the cores that the tests share.
    reducedMotion: 'reduce',
  });
  const page = await context.newPage();
  const problems: string[] = [];
  await page.exposeFunction('reportProblem', (problem) => problems.push(problem));
  await page.addInitScript(() => {
    addEventListener('securitypolicyviolation', (event) =>
      reportProblem(`${event.violatedDirective} refused ${event.blockedURI} in ${event.sourceFile}`),
    );
    new MutationObserver(
      () => document.querySelector('.injected') && reportProblem('Text became markup'),
    ).observe(document, { childList: true, subtree: true });
  });
  page.on('pageerror', (error) => problems.push(`${error.stack}`));
  page.on('console', (message) => {
    // Chromium logs each refused request by itself.
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      problems.push(message.text());
  });
  page.on('request', (request) => {
    const isFromConsole = page.url().startsWith(origin) && !request.isNavigationRequest();
    if (isFromConsole && !request.url().startsWith(origin)) problems.push(`It asked for ${request.url()}`);
    if (request.url().includes(TOKEN) && !request.isNavigationRequest())
      problems.push('The token is in a URL');
  });
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  return page;
}

/** Waits until the element's text contains `expected`. */
export const shows = (element: Locator, expected: string | RegExp) =>
  expect
    .poll(async () => (await element.allInnerTexts()).join('\n').replace(/\s+/g, ' '), { interval: 100 })
    .toMatch(expected);

/** A gateway, and a tab that has signed in to its console: by the link, or earlier if it is to open at `address`. */
export async function consoleFor(mcpServers, address?: string, options = {}) {
  const started = await gatewayFor(mcpServers, options);
  const page = await newTab(started.gateway.url);
  const { url } = started.gateway;
  const remember = ([url, token]) =>
    location.origin === url && sessionStorage.setItem('moorage.console.token', token);
  if (address) await page.addInitScript(remember, [url, TOKEN]);
  await page.goto(address ? `${url}/#/${address}` : `${url}/#token=${TOKEN}`);
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  const dialog = page.getByRole('dialog');
  const visit = (name: string) =>
    page.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name }).click();
  return {
    ...started,
    page,
    main: page.getByRole('main'),
    dialog,
    button,
    visit,
    rows: (table: string) => page.getByRole('table', { name: table }).locator('> tbody > tr'),
    confirm: (name: string) => dialog.getByRole('button', { name, exact: true }).click(),
    /** Calls are recorded from the first look. */
    async watchTraffic() {
      await visit('Traffic');
      await shows(page.getByRole('main'), 'Waiting for calls');
    },
  };
}
