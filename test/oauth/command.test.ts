import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../src/index.js';
import { configFile, runCli, startCli } from '../support/cli.js';
import { authorize, browse, listenOnLoopback } from '../support/oidc.js';
import { poolFor, printedUrl, startSite, WORKER_CLIENT, WORKER_OAUTH } from './site.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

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

test.for(['legacy', 'sse'])("the command takes a %s server's URL, and a pasted address", async (era) => {
  const site = await startSite({ era });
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

test('three commands at once make one registration and one login', async () => {
  const site = await startSite();
  const clis = [1, 2, 3].map(() => startCli(['login', site.url], { env: { MOORAGE_HOME: site.home } }));
  const printed = () => clis.map(({ output }) => output.stdout).join('');
  await expect.poll(() => printed().match(/Waiting for another login/g)).toHaveLength(2);
  await browse(await printedUrl(printed));
  for (const cli of clis)
    expect(await cli.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('Logged in') });
  expect(site.oidc.counts).toMatchObject({ registrations: 1, authorization_code: 1 });
});

test('the command tries client credentials, and names the cause of a failure', async () => {
  const site = await startSite({ clients: [WORKER_CLIENT] });
  const open = await listenOnLoopback((_, response) => response.writeHead(404).end());
  const file = configFile({
    mcpServers: {
      right: { url: site.url, oauth: WORKER_OAUTH },
      wrong: { url: site.url, oauth: { ...WORKER_OAUTH, clientSecret: 'hunter2' } },
      open: { url: `${open}/mcp` },
    },
  });
  const [right, wrong, plain] = await Promise.all(
    ['right', 'wrong', 'open'].map((name) => runCli(['login', name, '--config', file])),
  );
  expect(right).toMatchObject({ code: 0, stdout: 'Logged in to right with its client credentials.\n' });
  expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining('invalid_client') });
  expect(wrong.stderr).not.toContain('hunter2');
  expect(plain).toMatchObject({ code: 1, stderr: expect.stringContaining('asks for no login (HTTP 404)') });
});
