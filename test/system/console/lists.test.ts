import { expect, test } from 'vitest';
import { fixture, jsonOf } from '../../support/fixture.js';
import { isAlive } from '../../support/processes.js';
import { consoleFor, HTML, shows } from './harness.js';

/** Waits until a countdown has gone down. */
async function countsDown(timer) {
  const seconds = async () => {
    const [, minutes = 0, rest] = /^(?:(\d+)m )?(\d+)s$/.exec(await timer.innerText());
    return minutes * 60 + Number(rest);
  };
  const first = await seconds();
  await expect.poll(seconds).toBeLessThan(first);
}

test('a connection shows its pid and leases, and links to the session that holds it', async () => {
  const { page, main, rows, connect, eventsOf } = await consoleFor({ main: fixture().config }, 'connections');
  await shows(main, 'No connections yet');
  const client = await connect();
  const { pid } = jsonOf(await client.call('inspect'));
  client.start('wait', { name: 'gate' });
  const [{ session }] = eventsOf('session.opened');
  await shows(rows('Connections'), new RegExp(`main busy session ${session} for \\d+s \\+1 ${pid}`));
  await page.getByRole('button', { name: /^Connection \d/ }).click();
  await page.reload();
  await shows(rows('Leases'), `session ${session} call tools/call wait`);
  await rows('Leases').getByRole('link').first().click();
  await shows(rows('Sessions'), new RegExp(`${session} test main .* attached 1`));
});

test('an idle connection counts down, and its timeline ends with why it closed', async () => {
  const servers = {
    main: fixture({ mode: 'shared' }).config,
    brief: fixture({ mode: 'shared', idleTimeout: 300 }).config,
  };
  const { page, visit, rows, connect } = await consoleFor(servers);
  await (await connect('main')).call('echo');
  await visit('Connections');
  await countsDown(page.getByRole('timer'));
  await (await connect('brief')).call('echo');
  await page.getByLabel('Filter by server').selectOption('brief');
  await shows(rows('Connections').first(), 'brief closed it was idle for idleTimeout');
  await page
    .getByRole('button', { name: /^Connection \d/ })
    .first()
    .click();
  await shows(
    page.getByRole('list', { name: 'Timeline' }),
    /starting .* closed because it was idle for idleTimeout$/,
  );
});

test('killing a connection ends its process and its call', async () => {
  const { page, visit, rows, confirm, connect } = await consoleFor({ main: fixture().config });
  const client = await connect();
  const { pid } = jsonOf(await client.call('inspect'));
  const call = client.start('wait', { name: 'gate' });
  await visit('Connections');
  await page.getByRole('button', { name: 'Kill connection' }).click();
  await confirm('Kill');
  expect(await call.answer()).toHaveProperty('error');
  await expect.poll(() => isAlive(pid)).toBe(false);
  await shows(rows('Connections'), /closed .*kill/);
});

test('a session shows its queue and counts down only while its client is away, and can be ended', async () => {
  const { page, main, visit, rows, confirm, connect, living } = await consoleFor({ main: fixture().config });
  const client = await connect('main', { clientInfo: { name: HTML, version: '1' } });
  await client.call('later', { ms: 100, tool: 'emit', args: { count: 3 } });
  await visit('Sessions');
  await shows(rows('Sessions'), /detached 0 3 · \d+ B/);
  await shows(rows('Sessions'), HTML.slice(0, 40));
  await countsDown(page.getByRole('timer'));
  await client.listen();
  await shows(rows('Sessions'), /attached 0 0 \d+s –/);

  await page.getByRole('button', { name: 'End session' }).click();
  await confirm('End');
  await shows(main, 'No sessions');
  expect((await client.start('echo').done).status).toBe(404);
  await expect.poll(living).toEqual([]);
});

test('a long list comes in pages, which survive a reload and follow a filter', async () => {
  const { page, main, visit, rows, button, connect } = await consoleFor({
    main: fixture({ mode: 'shared' }).config,
  });
  for (let n = 0; n < 120; n++) await connect('main', { clientInfo: { name: `client-${n}-`, version: '1' } });
  await visit('Sessions');
  await shows(main, '1–50 of 120');
  expect(await rows('Sessions').count()).toBe(50);
  await button('3').click();
  await page.reload();
  await shows(main, '101–120 of 120');
  await shows(rows('Sessions').last(), 'client-0-');
  await page.getByRole('searchbox').fill('client-77-');
  await shows(main, '1–1 of 1');
});
