import { expect, test } from 'vitest';
import { fixture } from '../../support/fixture.js';
import { call, connect, routesAskedBy, SHORT_GRACE, seen, stage, stateOf } from './harness.js';

const shortLived = () => ({ main: fixture({ detachGrace: SHORT_GRACE }).config });
const reasonsIn = (eventsOf) => eventsOf('session.closed').map(({ reason }) => reason);

test('promise 2: each of three reloads takes the processes 0 → 1 → 0, and starts fresh', async () => {
  const { openTab, count, eventsOf } = await stage();
  const page = await openTab();
  for (const _ of [1, 2, 3]) {
    expect(count()).toBe(0);
    await connect(page);
    expect([count(), await call(page, 'count'), (await stateOf(page)).continuity]).toEqual([1, '1', 'new']);
    await page.reload();
    await expect.poll(count).toBe(0);
  }
  expect(reasonsIn(eventsOf)).toEqual(['client', 'client', 'client']);
});

test('promise 2: each of three closed tabs takes the processes 0 → 1 → 0', async () => {
  const { openTab, count, eventsOf } = await stage();
  for (const _ of [1, 2, 3]) {
    const page = await openTab();
    expect(count()).toBe(0);
    await connect(page);
    expect(count()).toBe(1);
    await page.close();
    await expect.poll(count).toBe(0);
  }
  expect(reasonsIn(eventsOf)).toEqual(['client', 'client', 'client']);
});

test.each(['the disconnect blocked', 'the browser killed'])(
  'promise 2: with %s, the process lasts until the grace ends',
  async (how) => {
    const { openTab, count, eventsOf, network, killBrowser } = await stage(shortLived());
    const page = await openTab();
    await connect(page);
    expect(count()).toBe(1);
    const leftAt = performance.now();
    if (how === 'the browser killed') {
      await killBrowser();
    } else {
      network.goDown();
      await page.reload();
    }
    await expect.poll(count).toBe(0);
    expect(performance.now() - leftAt).toBeGreaterThanOrEqual(SHORT_GRACE);
    expect(reasonsIn(eventsOf)).toEqual(['expired']);
  },
);

test('a page whose stream is not open still releases its session', async () => {
  const { openTab, count, eventsOf } = await stage();
  const page = await openTab();
  await page.evaluate(() => {
    const { fetch } = window;
    window.fetch = (url, init) => (url.includes('/events') ? new Promise(() => {}) : fetch(url, init));
    window.connect().catch(() => {});
  });
  await expect
    .poll(() => stateOf(page))
    .toMatchObject({ status: 'connecting', sessionId: expect.any(String) });
  await page.reload();
  await expect.poll(() => reasonsIn(eventsOf)).toEqual(['client']);
  await expect.poll(count).toBe(0);
});

test('after close() nothing more is sent', async () => {
  const { openTab, count } = await stage();
  const page = await openTab();
  await connect(page);
  const routes = routesAskedBy(page);
  const refusal = await page.evaluate(async () => {
    const { client, transport } = window.links.main;
    await client.close();
    await transport.close();
    dispatchEvent(new Event('online'));
    dispatchEvent(new PageTransitionEvent('pagehide'));
    return transport.send({ jsonrpc: '2.0', id: 1, method: 'ping' }).catch((error) => error.code);
  });
  await expect.poll(count).toBe(0);
  await page.reload();
  expect([refusal, routes]).toEqual(['CLOSED', ['disconnect']]);
});

test('a close() during connect releases the session that comes of it', async () => {
  const { openTab, count, eventsOf } = await stage();
  const page = await openTab();
  await page.evaluate(() => Promise.allSettled([window.connect(), window.links.main.transport.close()]));
  await expect.poll(() => reasonsIn(eventsOf)).toEqual(['client']);
  await expect.poll(count).toBe(0);
});

async function throughCache(page, origin: string, whileAway: () => Promise<unknown>) {
  await page.goto(`${origin}/elsewhere`);
  await whileAway();
  await page.goBack({ waitUntil: 'commit' });
  await expect.poll(() => page.evaluate(() => window.wasCached).catch(() => undefined)).toBe(true);
}

test('promise 1: a round trip through the back/forward cache keeps the process and its running call', async () => {
  const server = fixture();
  const { openTab, origin, pids, gateway, count } = await stage({ main: server.config });
  const page = await openTab();
  await connect(page);
  await call(page, 'count');
  await page.evaluate(() => {
    window.waiting = window.links.main.call('wait', { name: 'gate' });
  });
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  const { sessionId } = await stateOf(page);
  const isAttached = async () => {
    const headers = { Authorization: `Bearer ${gateway.token}` };
    return (await (await fetch(`${gateway.url}/api/sessions`, { headers })).text()).includes('"attached"');
  };
  expect(await isAttached()).toBe(true);
  await throughCache(page, origin, () => expect.poll(isAttached).toBe(false));

  expect(await call(page, 'count')).toBe('2');
  await call(page, 'open', { name: 'gate' });
  expect(JSON.parse(await page.evaluate(() => window.waiting)).pid).toBe(pids()[0]);
  expect(await stateOf(page)).toMatchObject({ status: 'connected', sessionId, continuity: 'resumed' });
  expect([pids().length, count()]).toEqual([1, 1]);
});

test('back from the cache after the grace, the same client works on a fresh session, and is told', async () => {
  const servers = { main: fixture({ detachGrace: SHORT_GRACE }) };
  const { openTab, origin, count } = await stage({ main: servers.main.config });
  const page = await openTab();
  await connect(page);
  await call(page, 'count');
  await page.evaluate(() => {
    window.waiting = window.links.main.call('wait', { name: 'gate' }).catch((error) => error.data);
  });
  await expect.poll(() => servers.main.calls('wait')).toHaveLength(1);
  await throughCache(page, origin, () => expect.poll(count).toBe(0));

  expect(await call(page, 'count')).toBe('1');
  expect(await page.evaluate(() => window.waiting)).toEqual({ code: 'SESSION_ENDED', outcome: 'unknown' });
  expect(await stateOf(page)).toMatchObject({ status: 'connected', continuity: 'afresh' });
  expect(servers.main.calls('wait')).toHaveLength(1);
  expect(await seen(page, 'errors')).toEqual([]);
});
