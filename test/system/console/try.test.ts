import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { startSite } from '../../oauth/site.js';
import { fixture, scratch } from '../../support/fixture.js';
import { consoleFor, HTML, showcase, shows } from './harness.js';

/** "Try it", connected to the first server. */
async function tryIt(servers = { main: showcase() }) {
  const opened = await consoleFor(servers, 'try');
  const { page, button } = opened;
  const link = (list, name) =>
    page.getByRole('navigation', { name: list }).getByRole('link', { name, exact: true });
  await button('Connect').click();
  return {
    ...opened,
    link,
    result: page.getByRole('region', { name: 'Result' }),
    view: (name) => page.getByRole('radiogroup').getByText(name).click(),
    async run(tool) {
      await link('tools', tool).click();
      await page.getByRole('heading', { name: tool }).waitFor();
      await button('Run').click();
    },
  };
}

test('it is loaded only when visited', async () => {
  const { page, main, visit } = await consoleFor({});
  await shows(main, 'No servers');
  await Promise.all([page.waitForRequest(/assets\/.*\.js/), visit('Try it')]);
  await shows(main, 'No servers to try');
});

test('a form is made from the schema, checked, and sends only what was filled in; JSON goes unchecked', async () => {
  const { page, main, button, result } = await tryIt();
  await page.getByLabel('length').fill('41');
  await button('Run').click();
  await shows(main, /boat.*This is required.*length.*41 is greater than 40/);
  await page.getByLabel('length').fill('');
  await page.getByLabel('boat').fill('Dulcibella');
  await button('Run').click();
  await shows(result, 'Dulcibella');
  const sent = async () => JSON.parse(await result.locator('pre').innerText());
  expect(await sent()).toEqual({ boat: 'Dulcibella', nights: 2 });

  await page.getByLabel('side').selectOption('starboard');
  await page.getByLabel('power').check();
  await page.getByLabel('nights').clear();
  await page.getByLabel('nights').pressSequentially('14');
  await page.getByLabel('note').fill('Late');
  await page.getByLabel('length').fill('9.5');
  await button('Add').click();
  await page.getByLabel('crew-1').fill('Davies');
  await button('Run').click();
  await shows(result, 'Davies');
  expect(await sent()).toMatchObject({
    side: 'starboard',
    nights: 14,
    power: true,
    note: 'Late',
    crew: ['Davies'],
    size: { length: 9.5 },
  });

  await page.getByLabel('Edit as JSON').check();
  await page.getByLabel('Arguments as JSON').fill('[]');
  await button('Run').click();
  await shows(main, 'It must be a JSON object');
  await page.getByLabel('Arguments as JSON').fill('{"boat": 7}');
  await button('Run').click();
  await shows(result, '{"boat":7}');
});

test('HTML in the name, description, schema, result and log of a tool stays text', async () => {
  const { page, main, run, view, result } = await tryIt();
  await run(HTML);
  await shows(result, `text ${HTML}`);
  await page.getByLabel(HTML).fill('typed');
  expect(await result.getByRole('link').count()).toBe(0);
  await view('Log');
  await shows(main, `Process output ${HTML} Log messages info: ${HTML}`);
});

test('it shows images, errors, and tools that appear later', async () => {
  const { page, run, link, result } = await tryIt();
  await run('picture');
  await expect.poll(() => result.getByRole('img').evaluate((image) => image.naturalWidth)).toBe(120);
  expect(await page.title()).toBe('Try it · Moorage');
  await run('refuse');
  await shows(result, /error .*The harbour is full/);
  await run('grow');
  await link('tools', 'grown').waitFor();
});

test('a call shows its progress, outlives a visit to another page, and can be cancelled', async () => {
  const { page, main, rows, visit, run, view, button, result } = await tryIt();
  await run('slow');
  await shows(result, '5 of 10: Halfway');
  expect(await result.getByRole('progressbar').getAttribute('aria-valuenow')).toBe('50');
  await visit('Sessions');
  await shows(rows('Sessions'), 'Moorage console main browser');
  await page.goBack();
  await button('Cancel').click();
  await shows(result, 'cancelled');
  await view('Log');
  await shows(main, 'slow was cancelled');
});

test('questions can be answered or declined, and their address is a link only if it is http', async () => {
  const { page, gateway, link, run, button, dialog, confirm, result } = await tryIt();
  await run('ask');
  await shows(dialog, `main asks ${HTML}`);
  await dialog.getByLabel('name').fill('Carruthers');
  await confirm('Answer');
  await shows(result, '{"action":"accept","content":{"name":"Carruthers"}}');
  await run('ask');
  await confirm('Decline');
  await shows(result, '{"action":"decline"}');

  await link('tools', 'visit').click();
  await page.getByLabel('url').fill('javascript:alert(1)');
  await button('Run').click();
  await shows(dialog, 'javascript:alert(1)');
  expect(await dialog.getByRole('link').count()).toBe(0);
  await confirm('Decline');
  await page.getByLabel('url').fill(`${gateway.url}/healthz`);
  await button('Run').click();
  await Promise.all([page.context().waitForEvent('page'), dialog.getByRole('link').click()]);
  await shows(result, '"accept"');
});

test('it reads resources and templates, and gets prompts', async () => {
  const { page, view, link, button, result } = await tryIt();
  await view('Resources');
  await button('Read').click();
  await shows(result, `${HTML} at harbour://rules`);
  await link('resources', 'berth').click();
  await page.getByLabel('number').fill('B 12');
  await button('Read').click();
  await shows(result, 'at harbour://berths/B%2012');
  await view('Prompts');
  await page.getByLabel('whom').fill('Davies');
  await button('Get').click();
  await shows(result, 'user Ahoy, Davies');
});

test('promise 2: it holds several servers at once, and a disconnect or a reload ends their processes', async () => {
  const { page, main, link, run, button, result, living } = await tryIt({
    a: fixture().config,
    b: fixture().config,
  });
  await run('count');
  await shows(result, 'text 1');
  await link('Servers', 'b').click();
  await button('Connect').click();
  await run('count');
  await shows(result, 'text 1');
  await link('Servers', 'a').click();
  await run('count');
  await shows(result, 'text 2');
  expect(living()).toHaveLength(2);
  await button('Disconnect').click();
  await expect.poll(living).toHaveLength(1);
  await page.reload();
  await shows(main, 'Not connected to a');
  await expect.poll(living).toEqual([]);
});

test('a server that dies at its start shows why', async () => {
  const { main, button } = await tryIt({ main: fixture({}, '--exit-at-start', HTML).config });
  await shows(main, 'The session has ended');
  await shows(main, HTML);
  await button('Connect again').waitFor();
});

async function consent(page) {
  await page.locator('[name=login]').fill('user-1');
  await page.locator('[name=password]').fill('any');
  await page.getByRole('button', { name: 'Sign-in' }).click();
  await page.getByRole('button', { name: 'Continue' }).click();
}

test('a login leaves the page, and comes back to the same sessions', async () => {
  const site = await startSite();
  const { page, main, link, run, button, result } = await tryIt({
    local: fixture().config,
    wiki: { url: site.url },
  });
  await run('count');
  await shows(result, 'text 1');
  await link('Servers', 'wiki').click();
  await button('Connect').click();
  await button('Log in').click();
  await consent(page);
  await shows(main, /site 1.0.0 connected .*No tools/);
  await link('Servers', 'local').click();
  await run('count');
  await shows(result, 'text 2');
});

test('a login that outlasts the grace comes back to a new session, and says so', async () => {
  const site = await startSite();
  const servers = { local: fixture({ detachGrace: '3s' }).config, wiki: { url: site.url } };
  const { page, main, link, run, button, result, living } = await tryIt(servers);
  await run('count');
  await shows(result, 'text 1');
  await link('Servers', 'wiki').click();
  await button('Connect').click();
  await button('Log in').click();
  await expect.poll(living).toEqual([]);
  await consent(page);
  await link('Servers', 'local').click();
  await shows(main, 'this is a new one');
  await run('count');
  await shows(result, 'text 1');
});

test('a huge result is cut on the screen, and says so', async () => {
  const { page, link, button, result } = await tryIt({ main: fixture().config });
  await link('tools', 'big').click();
  await page.getByLabel('Edit as JSON').check();
  await page.getByLabel('Arguments as JSON').fill('{"bytes": 4200000}');
  await button('Run').click();
  await result.getByText('4,000,000 more characters').waitFor();
  expect(await result.locator('pre').evaluate((element) => element.textContent.length)).toBe(200_000);
});

const reference = (name, ...args) => ({
  command: process.execPath,
  args: [resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
  excludeTools: ['gzip-file-as-resource'],
});

test.each(['everything', 'filesystem', 'memory'])('every tool of server-%s gets a form', async (name) => {
  const { page, main, button } = await tryIt({
    main: reference(name, ...(name === 'filesystem' ? [scratch()] : [])),
  });
  await button('Run').waitFor();
  const links = await page.getByRole('navigation', { name: 'tools' }).getByRole('link').all();
  expect(links.length).toBeGreaterThan(5);
  for (const link of links) {
    await link.click();
    await page.getByRole('heading', { name: await link.innerText(), exact: true }).waitFor();
    expect(await main.innerText()).not.toMatch(/This has no form|cannot be shown/);
  }
});

test("server-everything's question, with every kind of field, can be answered", async () => {
  const { run, dialog, confirm, result } = await tryIt({ main: reference('everything') });
  await run('trigger-elicitation-request');
  await dialog.getByRole('textbox').first().fill('Carruthers');
  await confirm('Answer');
  await shows(result, /ok .*Name: Carruthers/);
});
