import { expect, test } from 'vitest';
import { fixture } from '../../support/fixture.js';
import { consoleFor, HTML, showcase, shows } from './harness.js';

test('traffic shows calls as they finish, under filters that survive a reload', async () => {
  const { page, rows, button, connect, watchTraffic } = await consoleFor({
    a: fixture().config,
    b: fixture().config,
  });
  const [a, b] = [await connect('a'), await connect('b')];
  await watchTraffic();
  await a.call('echo');
  await expect(a.call('fail')).rejects.toThrow();
  await b.call('count');
  await shows(rows('Calls'), /b session \S+ tools\/call count ok .* fail error -\d+ .* echo ok/);

  await page.getByLabel('Filter by outcome').selectOption('ok');
  await page.getByLabel('Filter by server').selectOption('a');
  await page.reload();
  await shows(rows('Calls'), 'echo ok');
  expect(await rows('Calls').count()).toBe(1);
  await page.getByRole('searchbox').fill('nothing like this');
  await button('Clear the filters').click();
  await expect.poll(() => rows('Calls').count()).toBe(3);
});

test('payloads are there only while capture is on, and show as text', async () => {
  const { page, rows, dialog, connect, watchTraffic } = await consoleFor({ main: showcase() });
  const client = await connect();
  await watchTraffic();
  const inspectNewest = async (expected) => {
    await rows('Calls').first().getByRole('button').press('Enter');
    await shows(dialog, expected);
    await page.keyboard.press('Escape');
  };
  await client.call(HTML);
  await shows(rows('Calls'), HTML);
  await inspectNewest('Its payloads were not kept');

  await page.getByRole('switch').click();
  await page.getByText('capturing payloads').waitFor();
  const params = `{"name":${JSON.stringify(HTML)},"arguments":{"n":9007199254740993}}`;
  await client.post(`{"jsonrpc":"2.0","id":"x","method":"tools/call","params":${params}}`).answer();
  await page.getByLabel('with payloads').waitFor();
  await inspectNewest(/Request .*"n": 9007199254740993 .* Response .*bold<\/b>/);

  await page.getByRole('switch').click();
  await page.getByText('capturing payloads').waitFor({ state: 'detached' });
  await inspectNewest('were not kept');
});

test('a frozen view stands still, and says how many calls it missed', async () => {
  const { page, rows, button, connect, watchTraffic } = await consoleFor({ main: fixture().config });
  const client = await connect();
  await watchTraffic();
  await client.call('count');
  await shows(rows('Calls'), 'count');
  await button('Freeze').click();
  await page.waitForResponse(/api\/status/);
  for (let n = 0; n < 80; n++) await client.call('echo');
  await page.waitForResponse(/api\/status/);
  expect(await rows('Calls').count()).toBe(1);
  await button('Follow').click();
  await shows(rows('Calls').last(), '30 calls went by unseen');
  expect(await rows('Calls').count()).toBe(51);
});

test("logs show each server's stderr as text, and link to its connection", async () => {
  const { page, main, visit, rows, connect } = await consoleFor({
    main: showcase(),
    other: fixture().config,
  });
  await visit('Logs');
  await shows(main, 'Nothing logged yet');
  await (await connect('main')).call(HTML);
  await shows(rows('Log lines').last(), `stderr ${HTML}`);
  await expect(
    (await connect('other')).call('crash', { reason: '\u001b[31mout of cheese\u001b[0m' }),
  ).rejects.toThrow();
  await page.getByLabel('Filter by server').selectOption('other');
  await shows(rows('Log lines'), /^(?!.*bold).*stderr out of cheese /);
  await rows('Log lines').getByRole('link').first().click();
  await shows(
    page.getByRole('list', { name: 'Timeline' }),
    /closed because the server exited.*out of cheese/,
  );
});
