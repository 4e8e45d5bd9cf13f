import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { configFile, startDaemon } from '../../support/cli.js';
import { fixture, jsonOf } from '../../support/fixture.js';
import { TOKEN } from '../../support/gateway.js';
import { HttpClient } from '../../support/http-client.js';
import { isAlive } from '../../support/processes.js';
import { consoleFor, HTML, newTab, shows } from './harness.js';

test("it shows each server's state, load, memory and last exit", async () => {
  const { page, rows, connect } = await consoleFor({ main: fixture().config });
  await shows(rows('Servers'), 'stopped 0 / 64 0');
  const client = await connect();
  const waiting = client.call('wait', { name: 'gate' });
  await shows(rows('Servers'), /busy 1 \/ 64 1 [\d.]+ MiB/);
  await shows(page.getByRole('region', { name: 'Totals' }), /Sessions 1 .*Calls in flight 1 /);
  await client.call('open', { name: 'gate' });
  await waiting;
  await shows(rows('Servers'), 'idle 1 / 64 0');
  await expect(client.call('crash', { reason: HTML })).rejects.toThrow();
  await shows(rows('Servers'), 'ago: the server exited');
  await shows(rows('Servers'), HTML);
});

test('the charts follow rate, latency and errors', async () => {
  const { page, connect } = await consoleFor({ main: fixture().config });
  const client = await connect();
  const chart = (name) => page.getByRole('figure', { name });
  const readings = async () => {
    await Promise.allSettled([client.call('sleep', { ms: 50 }), client.call('fail')]);
    return (await page.getByRole('region', { name: 'Charts' }).innerText()).replace(/\s+/g, ' ');
  };
  await expect.poll(readings).toMatch(/Calls per second [1-9].* p99 [\d.]+ m?s Errors per second [1-9]/);
  const hasRedLine = (canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, index) => index % 4 === 0 && red > 180 && data[index + 1] < 80);
  };
  await expect.poll(() => chart('Errors').locator('canvas').evaluate(hasRedLine)).toBe(true);
  expect(await chart('Calls').locator('canvas').evaluate(hasRedLine)).toBe(false);
});

test('pause holds new calls until resume', async () => {
  const server = fixture();
  const { rows, button, connect } = await consoleFor({ main: server.config });
  const client = await connect();
  await button('Pause main').click();
  await shows(rows('Servers'), 'paused');
  const held = client.call('echo', { text: 'through' });
  await shows(rows('Servers'), '1 waiting');
  expect(server.calls('echo')).toEqual([]);
  await button('Resume main').click();
  expect(await held).toMatchObject({ content: [{ text: 'through' }] });
});

test('promise 1: a restart asks first, and lets the running call finish', async () => {
  const { page, rows, button, dialog, confirm, connect } = await consoleFor({ main: fixture().config });
  const client = await connect();
  const { pid } = jsonOf(await client.call('inspect'));
  await button('Restart main').click();
  await shows(dialog, 'Restart main?');
  await page.keyboard.press('Escape');
  await dialog.waitFor({ state: 'detached' });
  expect(jsonOf(await client.call('inspect')).pid).toBe(pid);

  const running = await client.start('ask').begun;
  await button('Restart main').click();
  await confirm('Restart');
  await shows(page.getByRole('alert'), 'Restarting main');
  expect(isAlive(pid)).toBe(true);
  await client.respond(running.messages[0], { action: 'decline' });
  expect(jsonOf((await running.answer()).result).pid).toBe(pid);
  await shows(rows('Servers'), 'the server was restarted');
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test('a kill asks first, and ends every process of the server with its calls', async () => {
  const { rows, button, confirm, connect, living } = await consoleFor({ main: fixture().config });
  const calls = [await connect(), await connect()].map((client) => client.start('wait', { name: 'gate' }));
  await shows(rows('Servers'), 'busy 2 / 64 2');
  await button('Kill main').click();
  await confirm('Kill');
  for (const call of calls) expect(await call.answer()).toHaveProperty('error');
  await shows(rows('Servers'), /stopped .* an operator killed it/);
  await expect.poll(living).toEqual([]);
});

test('the copied client config works, and holds the token only on request', async () => {
  const { page, button, dialog } = await consoleFor({ main: fixture().config });
  const copy = async () => {
    const paste = () => page.evaluate(() => navigator.clipboard.readText());
    await page.evaluate(() => navigator.clipboard.writeText('nothing yet'));
    await dialog.getByRole('button', { name: /^Cop(y|ied)$/ }).click();
    await expect.poll(paste).not.toBe('nothing yet');
    return paste();
  };
  await button('Client config for main').click();
  expect(await copy()).toContain('Bearer TOKEN');
  await dialog.getByLabel('with my token').check();
  expect(await dialog.innerText()).not.toContain(TOKEN);
  const { url, headers } = JSON.parse(await copy()).mcpServers.main;
  const client = await new HttpClient(url, headers.Authorization.replace('Bearer ', '')).handshake();
  expect(await client.call('echo', { text: 'hi' })).toMatchObject({ content: [{ text: 'hi' }] });
  await dialog.getByText('moorage connect').click();
  expect(JSON.parse(await copy()).mcpServers.main).toEqual({ command: 'moorage', args: ['connect', 'main'] });
});

test('without servers or a config file, it says what to do and why it cannot reload', async () => {
  const { page, main, button } = await consoleFor({});
  await shows(main, 'No servers');
  await button('Reload config').click();
  await shows(page.getByRole('alert'), 'no config file');
});

test('under "moorage serve" it shows why a server cannot run, and a broken config file until it is mended', async () => {
  const mcpServers = {
    locked: { command: 'node', env: { KEY: `\${NO_SUCH_VARIABLE}` } },
    main: fixture().config,
  };
  const file = configFile({ mcpServers });
  const { url } = await startDaemon(['--config', file]);
  const page = await newTab(url);
  await page.goto(`${url}/#token=${TOKEN}`);
  await shows(page.getByRole('row', { name: /^locked/ }), /unavailable .*NO_SUCH_VARIABLE/);
  writeFileSync(file, '{ "mcpServers": ');
  await page.getByRole('button', { name: 'Reload config' }).click();
  await shows(page.getByRole('main'), /The config file was not taken in.*mcp\.json/);
  writeFileSync(file, JSON.stringify({ mcpServers: { added: fixture().config } }));
  await page.getByRole('button', { name: 'Reload config' }).click();
  await shows(page.getByRole('main'), /^(?!.*not taken in).*added/);
});
