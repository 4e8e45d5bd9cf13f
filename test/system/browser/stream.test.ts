import { expect, test } from 'vitest';
import { range } from '../../gateway/helpers.js';
import { fixture } from '../../support/fixture.js';
import { call, connect, seen, stage, stateOf } from './harness.js';

test.each(['v1', 'v2'])('the %s client gets progress and questions, and can cancel', async (sdk) => {
  const server = fixture();
  const { openTab } = await stage({ main: server.config });
  const page = await openTab();
  await connect(page, 'main', { sdk });
  const progress = await page.evaluate(async () => {
    const steps = [];
    await window.links.main.call(
      'progress',
      { steps: 3 },
      { onprogress: (step) => steps.push(step.progress) },
    );
    return steps;
  });
  expect(progress).toEqual([1, 2, 3]);

  const asking = call(page, 'ask');
  await expect.poll(() => seen(page, 'questions')).toHaveLength(1);
  await page.evaluate(() => window.links.main.questions[0]({ action: 'decline' }));
  expect(JSON.parse(await asking).result).toEqual({ action: 'decline' });

  await page.evaluate(() => {
    window.stopper = new AbortController();
    window.links.main.call('wait', { name: 'gate' }, { signal: window.stopper.signal }).catch(() => {});
  });
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  await page.evaluate(() => window.stopper.abort());
  await expect.poll(async () => JSON.parse(await call(page, 'inspect')).running).toBe(1);
  expect(await seen(page, 'errors')).toEqual([]);
});

test('a client of the modern era works too', async () => {
  const { openTab, count } = await stage();
  const page = await openTab();
  await connect(page, 'main', { clientOptions: { versionNegotiation: { mode: 'auto' } } });
  expect([await call(page, 'count'), await call(page, 'count')]).toEqual(['1', '2']);
  await page.reload();
  await expect.poll(count).toBe(0);
});

test('eight servers share one stream, which drops again and again with no event lost or doubled', async () => {
  const names = range(0, 8).map((n) => `s${n}`);
  const { openTab, network } = await stage(Object.fromEntries(names.map((name) => [name, fixture().config])));
  const page = await openTab();
  const streams = new Set();
  page.on('request', (request) => request.url().includes('/events') && streams.add(request));
  for (const event of ['requestfinished', 'requestfailed'])
    page.on(event, (request) => streams.delete(request));

  // Each server joins while the ones before it are talking.
  await page.evaluate(async (names) => {
    window.runs = [];
    for (const name of names) {
      await window.connect(name);
      const steps = [];
      const options = { onprogress: ({ progress }) => steps.push(progress) };
      window.runs.push(
        window.links[name].call('progress', { steps: 300, ms: 20 }, options).then(() => steps),
      );
      await window.links[name].call('echo');
    }
  }, names);
  for (const _ of range(0, 4)) {
    const before = (await seen(page, 'states', 's7')).length;
    network.cut();
    await expect
      .poll(async () => (await seen(page, 'states', 's7')).slice(before).map(({ status }) => status))
      .toEqual(['reconnecting', 'connected']);
  }
  expect(await page.evaluate(() => Promise.all(window.runs))).toEqual(names.map(() => range(1, 301)));
  expect(streams.size).toBe(1);
});

test('five tabs can use one gateway at once', async () => {
  const { openTab } = await stage();
  const pages = [];
  for (const _ of range(0, 5)) {
    pages.push(await openTab());
    await connect(pages.at(-1));
  }
  expect(await Promise.all(pages.map((page) => call(page, 'count')))).toEqual(Array(5).fill('1'));
});

test('messages wait while the network is down, and one that is cancelled meanwhile never runs', async () => {
  const server = fixture();
  const { openTab, network } = await stage({ main: server.config });
  const page = await openTab();
  await connect(page);
  network.goDown();
  await expect.poll(() => stateOf(page)).toMatchObject({ status: 'reconnecting' });
  await page.evaluate(() => window.links.main.call('count', {}, { timeout: 50 }).catch(() => {}));
  const waiting = call(page, 'count');
  network.comeBack();
  expect(await waiting).toBe('1');
});

test.each(['before', 'after'])(
  'promise 4: a send that fails %s it reaches the gateway is repeated, and runs once',
  async (when) => {
    const { openTab } = await stage();
    const page = await openTab();
    await page.evaluate((when) => {
      const { fetch } = window;
      const failed = new Set();
      window.fetch = async (url, init) => {
        if (!url.endsWith('/send') || failed.has(init.body)) return fetch(url, init);
        failed.add(init.body);
        if (when === 'after') await fetch(url, init);
        throw new TypeError('Failed to fetch');
      };
    }, when);
    await connect(page);
    expect([await call(page, 'count'), await call(page, 'count')]).toEqual(['1', '2']);
  },
);

test("a server that dies at start gives the page its stderr and the error, and spares the page's others", async () => {
  const { openTab, sessions } = await stage({
    main: fixture({}, '--exit-at-start', 'no such key').config,
    other: fixture().config,
  });
  const page = await openTab();
  const [failed] = await Promise.allSettled([connect(page), connect(page, 'other')]);
  expect(failed.reason.message).toContain('no such key');
  await expect
    .poll(() => stateOf(page))
    .toMatchObject({ status: 'closed', error: { code: 'START_FAILED', exitCode: 3 } });
  expect(await seen(page, 'logs')).toEqual([{ source: 'stderr', line: 'no such key' }]);
  await expect.poll(() => sessions().live).toBe(1);
  expect(await call(page, 'count', {}, 'other')).toBe('1');
});

test('an answer that is not JSON fails its own call alone', async () => {
  const { openTab } = await stage();
  const page = await openTab();
  await connect(page);
  const pieces = ['{"jsonrpc":"2.0","id":$ID,"result":{"a":nope}}\n'];
  await expect(call(page, 'raw', { pieces })).rejects.toThrow('not JSON');
  expect(await call(page, 'count')).toBe('1');
});

test('a wrong token and an unknown server are named', async () => {
  const { openTab } = await stage();
  const page = await openTab();
  await expect(connect(page, 'main', { token: 'wrong' })).rejects.toThrow('The token is wrong');
  await expect(connect(page, 'nothing')).rejects.toThrow('There is no server "nothing"');
});
