import { expect, test } from 'vitest';
import { fixture } from '../../support/fixture.js';
import { gatewayFor, TOKEN } from '../../support/gateway.js';
import { freePort } from '../../support/ports.js';
import { consoleFor, newTab, shows } from './harness.js';

test('the link signs in, and its token leaves the address but survives a reload', async () => {
  const { page, main, gateway, button } = await consoleFor({ main: fixture().config });
  await shows(main, 'Overview');
  expect(page.url()).toBe(`${gateway.url}/#/`);
  await page.reload();
  await shows(main, 'Overview');
  expect(await page.evaluate(() => JSON.stringify(localStorage) + document.cookie)).not.toContain(TOKEN);

  await Promise.all([page.waitForEvent('load'), button('Sign out').click()]);
  await shows(main, 'Operator token');
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain(TOKEN);
});

test('the form refuses a wrong token, and the right one leads to the address that was asked for', async () => {
  const { gateway } = await gatewayFor({ main: fixture().config });
  const page = await newTab(gateway.url);
  await page.goto(`${gateway.url}/#/sessions`);
  const signIn = async (token) => {
    await page.getByLabel('Operator token').fill(token);
    await page.keyboard.press('Enter');
  };
  await signIn('wrong');
  await shows(page.getByRole('main'), 'refused that token');
  await signIn('wröng ✓');
  await shows(page.getByRole('main'), 'refused that token');
  await signIn(TOKEN);
  await shows(page.getByRole('main'), 'No sessions');
});

test('a link that is pasted into an open tab signs it in', async () => {
  const { gateway } = await gatewayFor({ main: fixture().config }, { token: `${TOKEN}+/=` });
  const page = await newTab(gateway.url);
  await page.goto(gateway.url);
  await shows(page.getByRole('main'), 'Operator token');
  await page.goto(`${gateway.url}/#token=${gateway.token}`);
  await shows(page.getByRole('main'), 'Overview');
  expect(page.url()).toBe(`${gateway.url}/#/`);
});

test('a gateway without a token asks for none', async () => {
  const { gateway } = await gatewayFor({ main: fixture().config }, { auth: false });
  const page = await newTab(gateway.url);
  await page.goto(gateway.url);
  await shows(page.getByRole('main'), 'Overview');
  expect(await page.getByRole('button', { name: 'Sign out' }).count()).toBe(0);
});

test('the theme follows the system until the user chooses one', async () => {
  const { page, button } = await consoleFor({ main: fixture().config });
  const scheme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);
  await expect.poll(scheme).toBe('light');
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect.poll(scheme).toBe('dark');
  await button('Use the light theme').click();
  await page.reload();
  await button('Use the dark theme').waitFor();
  await expect.poll(scheme).toBe('light');
});

test('the keyboard changes pages and reaches the search, and an unknown address says so', async () => {
  const { page, main, gateway } = await consoleFor({ main: fixture().config });
  await shows(main, 'Overview');
  await page.keyboard.press('3');
  await shows(main, 'No sessions');
  await page.keyboard.press('/');
  await page.keyboard.type('a1 &b');
  await shows(main, 'Nothing matches');
  await page.reload();
  expect(await page.getByRole('searchbox').inputValue()).toBe('a1 &b');
  await expect.poll(() => page.title()).toBe('Sessions · Moorage');

  await page.goto(`${gateway.url}/#/nowhere`);
  await shows(main, 'There is no such page');
});

test('a hidden tab does not poll', async () => {
  const { page, main } = await consoleFor({ main: fixture().config });
  await page.clock.install();
  await page.reload();
  await shows(main, 'Overview');
  // A headless tab cannot be hidden for real.
  const become = (state) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'visibilityState', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
    }, state);
  const polls = () => page.evaluate(() => globalThis.polls);
  await become('hidden');
  await page.evaluate(() => {
    const real = fetch;
    globalThis.polls = 0;
    globalThis.fetch = (...args) => ++globalThis.polls && real(...args);
  });
  await page.clock.runFor(10_000);
  expect(await polls()).toBe(0);
  await become('visible');
  await expect.poll(polls).toBeGreaterThan(0);
});

test('it says when the gateway is gone, and carries on when it is back', async () => {
  const port = await freePort();
  const { page, main, gateway, rows } = await consoleFor({ main: fixture().config }, undefined, { port });
  await shows(rows('Servers'), 'main');
  await gateway.close();
  await shows(page.getByRole('alert'), 'The gateway does not answer');
  await shows(rows('Servers'), 'main');
  await gatewayFor({ other: fixture().config }, { port });
  await shows(rows('Servers'), 'other');
  await expect.poll(() => main.getByRole('alert').count()).toBe(0);
});
