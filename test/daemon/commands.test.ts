import { expect, test } from 'vitest';
import { runCli, startCli, startDaemon } from '../support/cli.js';
import { fixture, jsonOf, textOf } from '../support/fixture.js';
import { isAlive } from '../support/processes.js';
import { project, user } from './harness.js';

async function served(settings = {}) {
  const me = user();
  const server = fixture(settings);
  const daemon = await startDaemon(['--config', project({ main: server.config }).file], { env: me.env });
  return { ...me, server, daemon };
}

test('without a daemon, a command exits with 3 and says how to get one', async () => {
  expect(await runCli(['status'])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('moorage serve'),
  });
});

test('status shows who holds what, and stop leaves nothing', async () => {
  const { run, daemon } = await served();
  const { pid } = jsonOf(await (await daemon.connect()).call('inspect'));
  const [text, json] = await Promise.all([
    run(['status']),
    runCli(['status', '--json', '--url', daemon.url]),
  ]);
  expect(text.stdout).toMatch(/main +idle +isolated +1 +0 +0 +\d+ MiB/);
  expect(text.stdout).toMatch(new RegExp(`main +${pid} +busy +\\d+ MiB +session \\w+ \\(`));
  expect(JSON.parse(json.stdout)).toMatchObject({
    pid: daemon.pid,
    connections: [{ pid }],
    sessions: { live: 1 },
  });
  expect(await run(['stop'])).toMatchObject({ code: 0 });
  expect(isAlive(pid)).toBe(false);
  expect(await daemon.exited).toMatchObject({ code: 0 });
});

test.each(['socket', 'url'])(
  'call prints progress and the result, and its exit code tells (by %s)',
  async (way) => {
    const { run, daemon, server } = await served();
    const call = (...args) => run(['call', ...args, ...(way === 'url' ? ['--url', daemon.url] : [])]);
    const [progress, echo, failed, unknown, mistyped, list] = await Promise.all([
      call('main', 'progress', '{"steps":2}'),
      call('main', 'echo', '{"text":"é","n":9007199254740993}'),
      call('main', 'fail'),
      call('other', 'echo'),
      call('main', 'echo', 'text=hi'),
      call('main'),
    ]);
    expect(progress).toMatchObject({ code: 0, stderr: expect.stringMatching(/^\[1.*\n\[2/) });
    expect(echo).toMatchObject({ code: 0, stdout: 'é\n' });
    expect(server.calls('echo')[0].line).toContain('9007199254740993');
    expect(failed).toMatchObject({ code: 1, stderr: 'moorage: Bad arguments\n' });
    expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('Configured: "main"') });
    expect(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining('JSON object') });
    expect(list.stdout).toMatch(/^count\b/m);
    await expect.poll(() => server.pids().filter(isAlive)).toEqual([]);
  },
  60_000,
);

test('pause, resume, restart and kill act on a server, and logs follows them', async () => {
  const { run, daemon, env, api } = await served({ onStateLoss: 'continue' });
  const following = startCli(['logs', 'main', '-f'], { env });
  const client = await daemon.connect();
  await client.call('count');
  expect(await run(['pause', 'main'])).toMatchObject({ code: 0 });
  const held = client.call('count');
  await expect.poll(() => api('/status')).toMatchObject({ servers: [{ state: 'paused', waiting: 1 }] });
  await run(['resume', 'main']);
  expect(textOf(await held)).toBe('2');
  await run(['restart', 'main']);
  expect(textOf(await client.call('count'))).toBe('1');
  await run(['kill', 'main']);
  await expect.poll(() => following.output.stdout).toMatch(/was restarted[\s\S]*an operator killed it/);
  expect(await run(['restart', 'other'])).toMatchObject({ code: 2 });
}, 60_000);
