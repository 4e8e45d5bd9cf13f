import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../src/index.js';
import { configFile, runCli, startCli } from '../support/cli.js';
import { authorize, browse } from '../support/oidc.js';
import { poolFor, startSite } from './site.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

async function printedUrl(read) {
  await expect.poll(read).toContain('Paste');
  return /http:\S+/.exec(read())[0];
}

test('a running pool names the command, and follows its login and its logout', async () => {
  const site = await startSite();
  const file = configFile({ mcpServers: { site: { url: site.url, oauth: { scopes: ['read', 'write'] } } } });
  const call = poolFor(loadConfig(file));
  const outcome = () => call('write').catch((error) => `${error.code}: ${error.message}`);
  const refusal = await outcome();
  expect(refusal).toMatch(/^LOGIN_REQUIRED/);
  expect(refusal).toContain(`moorage login site --config ${file}`);

  const args = ['login', 'site', '--config', file];
  const env = { MOORAGE_HOME: site.home };
  const cli = startCli(args, { env });
  expect(await browse(await printedUrl(() => cli.output.stdout))).toContain('You are logged in');
  expect(await cli.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('Logged in to site.') });
  expect(await outcome()).toBe('user-1');

  expect((await runCli([...args, '--logout'], { env })).stdout).toBe('Logged out of site.\n');
  await expect.poll(outcome).toMatch(/^LOGIN_REQUIRED/);
});

test('the command takes a URL, and a pasted address in place of the browser', async () => {
  const site = await startSite();
  const child = spawn(process.execPath, [MAIN, 'login', site.url, '--scope', 'write']);
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (text) => {
    output += text;
  });
  const url = await printedUrl(() => output);
  child.stdin.write(`${url}\n${await authorize(url)}\n`);
  expect(await once(child, 'close')).toEqual([0, null]);
  expect(output).toContain('That is not the end of this login');
  const call = poolFor({ mcpServers: { site: { url: site.url } } });
  expect([await call(), await call('write')]).toEqual(['user-1', 'user-1']);
});
