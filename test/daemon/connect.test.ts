import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startDaemon } from '../support/cli.js';
import { fixture, jsonOf, scratch, textOf } from '../support/fixture.js';
import { initialize } from '../support/http-client.js';
import { descendantsOf, isAlive } from '../support/processes.js';
import { SDKS } from '../support/sdk-clients.js';
import { project, rawEditor, user, write } from './harness.js';

test.each(SDKS)(
  'the $name client reaches all servers or one, each session with its own state',
  async (sdk) => {
    const { editor, env } = user();
    const place = project({ a: fixture().config, b: fixture().config });
    const all = await editor(place, { sdk });
    const one = await editor(place, { sdk, args: ['a'] });
    expect((await all.request('tools/list')).tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['a__count', 'b__count']),
    );
    const counts = [
      await all.call('a__count'),
      await all.call('a__count'),
      await all.call('b__count'),
      await one.call('count'),
    ];
    expect(counts.map(textOf)).toEqual(['1', '2', '1', '1']);
    for (const name of ['connect.sock', 'api.sock'])
      expect(statSync(join(env.MOORAGE_HOME, name)).mode & 0o777).toBe(0o600);
  },
);

test('ten at once start one daemon', async () => {
  const { env, api, daemonPid } = user();
  const place = project({ main: fixture().config });
  const editors = Array.from({ length: 10 }, () => rawEditor(env, place, 'main'));
  const answers = await Promise.all(editors.map(({ ask }) => ask(initialize())));
  expect(answers.map((line) => JSON.parse(line).result.serverInfo.name)).toEqual(Array(10).fill('fixture'));
  expect((await api('/status')).sessions.live).toBe(10);
  const started = editors.flatMap(({ child }) => descendantsOf(child.pid).slice(0, 1));
  expect(started).toEqual([await daemonPid()]);
}, 60_000);

test("promise 3: two projects never get each other's server, folder or variables", async () => {
  const { editor } = user();
  const env = { FOLDER: `\${workspaceFolder}`, NAMED: `\${WHO}` };
  const { file } = project({ main: fixture({ mode: 'shared', inheritEnv: true, env }).config });
  const [first, second] = [project({}).cwd, project({}).cwd];
  const inspect = async (cwd, env) =>
    jsonOf(await (await editor({ cwd, file }, { args: ['main'], env })).call('inspect'));
  const a = await inspect(first, { WHO: 'a', ONLY_FIRST: '1' });
  const b = await inspect(second, { WHO: 'b' });
  expect([a.env, b.env]).toMatchObject([
    { FOLDER: first, NAMED: 'a', ONLY_FIRST: '1' },
    { FOLDER: second, NAMED: 'b' },
  ]);
  expect(b.env).not.toHaveProperty('ONLY_FIRST');
  expect(b.env).not.toHaveProperty('MOORAGE_HOME');
  expect(b.pid).not.toBe(a.pid);
  expect((await inspect(second, { WHO: 'b' })).pid).toBe(b.pid);
});

test('promise 2: the session and its process end when stdin closes, or connect is killed', async () => {
  const { env, api } = user();
  const server = fixture();
  const place = project({ main: server.config });
  for (const leave of [(child) => child.stdin.end(), (child) => child.kill('SIGKILL')]) {
    const { child, ask } = rawEditor(env, place, 'main');
    await ask(initialize());
    await ask({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'count' } });
    expect(server.pids().filter(isAlive)).toHaveLength(1);
    leave(child);
    await once(child, 'exit');
    await expect.poll(() => server.pids().filter(isAlive)).toEqual([]);
    expect((await api('/status')).sessions).toEqual({ live: 0, dormant: 0 });
  }
});

test('promise 6: digits and text pass unchanged, a batch gets a batch, and a bad line an error', async () => {
  const server = fixture();
  const { ask } = rawEditor(user().env, project({ main: server.config }), 'main');
  await ask(initialize());
  const params = '{"name":"echo","arguments":{"text":"żółć 🦀","n":9007199254740993}}';
  expect(await ask(`{"jsonrpc":"2.0","id":"é","method":"tools/call","params":${params}}`)).toMatch(
    /"id":"é".*żółć 🦀/,
  );
  expect(server.calls('echo')[0].line).toContain(params);
  const pings = [1, 2].map((id) => ({ jsonrpc: '2.0', id, method: 'ping' }));
  expect(JSON.parse(await ask(pings)).map(({ id }) => id)).toEqual([1, 2]);
  expect(JSON.parse(await ask('{oops'))).toMatchObject({ id: null, error: { code: -32700 } });
});

test('promise 4: when the daemon dies, a running call fails and is not resent, and the session carries on', async () => {
  const { editor, daemonPid } = user();
  const server = fixture();
  const { call, request } = await editor(project({ main: server.config }), { args: ['main'] });
  await request('resources/subscribe', { uri: 'test://a' });
  await call('count');
  const running = call('wait', { name: 'never' }).catch((error) => error);
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  process.kill(await daemonPid(), 'SIGKILL');
  expect((await running).data).toEqual({ code: 'CONNECTION_LOST', outcome: 'unknown' });
  expect(textOf(await call('count'))).toBe('1');
  expect(jsonOf(await call('inspect')).subscriptions).toEqual(['test://a']);
  expect(server.calls('wait')).toHaveLength(1);
}, 60_000);

test('promise 5: after a stop, only a server that had state says so, once', async () => {
  const { editor, run } = user();
  const { call } = await editor(project({ a: fixture().config, b: fixture().config }));
  await call('a__count');
  expect(await run(['stop'])).toMatchObject({ code: 0, stdout: 'Stopped.\n' });
  expect(textOf(await call('b__count'))).toBe('1');
  await expect(call('a__count')).rejects.toMatchObject({ data: { code: 'STATE_LOST' } });
  expect(textOf(await call('a__count'))).toBe('1');
}, 60_000);

test('it loads no config that it merely finds, and skips entries that lead back to it', async () => {
  const { editor, run } = user();
  const place = project({
    main: fixture().config,
    self: { command: 'npx', args: ['-y', 'moorage@latest', 'connect'] },
  });
  write(join(place.cwd, '.mcp.json'), { mcpServers: { found: fixture().config } });
  expect(await run(['connect'], place.cwd)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('--config'),
  });
  expect(await run(['connect', 'self', '-c', place.file])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Configured: "main"'),
  });
  expect(textOf(await (await editor(place)).call('main__count'))).toBe('1');
});

test('without a config it gets the servers of a daemon that was started by hand, also from a long state folder', async () => {
  const env = { MOORAGE_HOME: join(scratch(), 'long'.repeat(30)) };
  const { file, cwd } = project({ main: fixture().config });
  const daemon = await startDaemon(['--config', file, '--exit-when-idle', '2s'], { env });
  const { call, client } = await user().editor({ cwd }, { env });
  expect(textOf(await call('main__count'))).toBe('1');
  await client.close();
  expect(await daemon.exited).toMatchObject({ code: 0 });
});
