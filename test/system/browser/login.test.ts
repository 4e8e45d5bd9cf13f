import { expect, test } from 'vitest';
import { startSite } from '../../oauth/site.js';
import { fixture } from '../../support/fixture.js';
import { call, connect, SHORT_GRACE, seen, stage, stateOf } from './harness.js';

/** Fills in the provider's forms, and waits until the tab is back where it started. */
async function logIn(page, origin: string, { isKnown = false } = {}) {
  if (!isKnown) {
    await page.fill('[name=login]', 'user-1');
    await page.fill('[name=password]', 'any');
    await page.getByRole('button', { name: 'Sign-in' }).click();
  }
  await page.getByRole('button', { name: 'Continue' }).click();
  await page.waitForURL(`${origin}/**`);
}

async function leave(page) {
  await expect.poll(async () => (await stateOf(page))?.challenge).toBeDefined();
  await page.evaluate(() => void window.links.main.transport.login());
  await page.waitForURL('**/interaction/*');
}

const startToConnect = (page) => page.evaluate(() => void window.connect().catch(() => {}));
const shownOn = async (page) => JSON.parse(await page.locator('output').textContent());

test('an OAuth redirect returns to the same sessions inside the grace, and a reload then starts fresh', async () => {
  const site = await startSite();
  const { openTab, origin, eventsOf, count } = await stage({
    main: { url: site.url },
    local: fixture().config,
  });
  const page = await openTab();
  const address = page.url();
  await connect(page, 'local');
  await call(page, 'count', {}, 'local');
  await startToConnect(page);
  await expect.poll(async () => (await stateOf(page))?.challenge).toBeDefined();
  const before = [await stateOf(page), await stateOf(page, 'local')];
  await leave(page);
  await logIn(page, origin);

  expect(page.url()).toBe(address);
  expect(await page.evaluate(() => window.resumableNames().sort())).toEqual(['local', 'main']);
  await Promise.all([connect(page), connect(page, 'local')]);
  expect([await call(page, 'read'), await call(page, 'count', {}, 'local')]).toEqual(['user-1', '2']);
  expect([await stateOf(page), await stateOf(page, 'local')]).toEqual(
    before.map(({ sessionId }) => ({ sessionId, status: 'connected', continuity: 'resumed' })),
  );
  expect(eventsOf('session.opened')).toHaveLength(2);

  await page.reload();
  await expect.poll(count).toBe(0);
  await connect(page, 'local');
  expect((await stateOf(page, 'local')).continuity).toBe('new');
});

test('after the grace, an OAuth redirect recovers with a fresh session and no second login', async () => {
  const site = await startSite();
  const { openTab, origin, sessions } = await stage({ main: { url: site.url, detachGrace: SHORT_GRACE } });
  const page = await openTab();
  await startToConnect(page);
  await leave(page);
  await expect.poll(() => sessions().live).toBe(0);
  await logIn(page, origin);
  await connect(page);
  expect(await call(page, 'read')).toBe('user-1');
  expect(await stateOf(page)).toMatchObject({ status: 'connected', continuity: 'afresh' });
  expect(site.oidc.counts.authorization_code).toBe(1);
});

test('a call that needs more scopes runs after the login, and the returning page gets its answer', async () => {
  const site = await startSite();
  const { openTab, origin } = await stage({ main: { url: site.url } });
  const page = await openTab();
  await startToConnect(page);
  await leave(page);
  await logIn(page, origin);
  await connect(page);
  await page.evaluate(() => void window.links.main.call('write'));
  await leave(page);
  await logIn(page, origin, { isKnown: true });
  await connect(page);
  await expect.poll(() => seen(page, 'late')).toMatchObject([{ result: { content: [{ text: 'user-1' }] } }]);
  expect(await seen(page, 'errors')).toEqual([]);
});

test("a page's own login keeps its running calls apart from the next page's, and refuses its open question", async () => {
  const server = fixture();
  const { openTab, origin } = await stage({ main: server.config });
  const page = await openTab();
  const address = page.url();
  await connect(page);
  await page.evaluate(() => {
    window.links.main.call('wait', { name: 'gate' });
    window.links.main.call('ask');
  });
  await expect.poll(() => seen(page, 'questions')).toHaveLength(1);
  await page.evaluate((url) => window.leaveForLogin(url), `${origin}/login`);
  await page.waitForURL('**/login');
  await page.goto(address);
  await connect(page);
  // This request has the id that the waiting one had on the page before.
  expect(await call(page, 'open', { name: 'gate' })).toBe('true');
  await expect.poll(() => seen(page, 'late')).toHaveLength(2);
  expect(JSON.stringify(await seen(page, 'late'))).toContain('left for a login');
  expect(server.received().filter(({ method }) => method === 'initialize')).toHaveLength(1);
});

test('the hook holds one session under strict mode, shows a death, reconnects, and releases on unmount', async () => {
  const { openTab, count, pids } = await stage();
  const page = await openTab('hook');
  await expect.poll(() => shownOn(page)).toMatchObject({ status: 'connected', continuity: 'new' });
  expect(pids()).toHaveLength(1);
  await page.evaluate(() => window.client.callTool({ name: 'crash', arguments: {} }).catch(() => {}));
  await expect
    .poll(() => shownOn(page))
    .toMatchObject({
      status: 'closed',
      error: expect.stringContaining('out of cheese'),
      logs: ['out of cheese'],
    });
  await page.getByText('Reconnect').click();
  await expect.poll(() => shownOn(page)).toMatchObject({ status: 'connected', logs: [] });
  expect(count()).toBe(1);
  await page.getByText('Unmount').click();
  await expect.poll(count).toBe(0);
});

test('the hook logs in, also after a first try that was given up, and comes back to its session', async () => {
  const site = await startSite();
  const { openTab, origin } = await stage({ main: { url: site.url } });
  const page = await openTab('hook');
  const address = page.url();
  await page.getByText('Log in').waitFor();
  const { sessionId } = await shownOn(page);
  await page.getByText('Log in').click();
  await page.waitForURL('**/interaction/*');
  await page.goto(address);
  await page.getByText('Log in').click();
  await logIn(page, origin);
  await expect
    .poll(() => shownOn(page))
    .toMatchObject({ status: 'connected', continuity: 'resumed', sessionId });
  expect(await page.getByText('Log in').count()).toBe(0);
});
