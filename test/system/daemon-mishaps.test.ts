import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { project, rawEditor, user, write } from '../daemon/harness.js';
import { MAIN, runCli, startCli, startDaemon } from '../support/cli.js';
import { FIXTURE, fixture, scratch, textOf } from '../support/fixture.js';
import { initialize, rpc } from '../support/http-client.js';
import { isAlive } from '../support/processes.js';

const SLOW = 60_000;

test(
  'a stale lock and a stale socket do not keep the daemon from starting',
  async () => {
    const { env, editor } = user();
    const lock = join(env.MOORAGE_HOME, 'start.lock');
    mkdirSync(lock);
    utimesSync(lock, 1, 1);
    for (const name of ['connect.sock', 'api.sock']) write(join(env.MOORAGE_HOME, name), '');
    const { call } = await editor(project({ main: fixture().config }));
    expect(textOf(await call('main__count'))).toBe('1');
  },
  SLOW,
);

test(
  'a daemon that goes just as connect arrives is replaced',
  async () => {
    const { env } = user();
    const leaving = createServer((socket) => {
      leaving.close();
      socket.destroy();
    });
    onTestFinished(() => void leaving.close());
    await once(leaving.listen(join(env.MOORAGE_HOME, 'connect.sock')), 'listening');
    const { ask } = rawEditor(env, project({ main: fixture().config }), 'main');
    expect(await ask(initialize())).toContain('fixture');
  },
  SLOW,
);

test(
  "a dead daemon's log outlasts its successor's start, and connect a deleted log",
  async () => {
    const { env, editor, api, daemonPid } = user();
    const { call } = await editor(project({ main: fixture().config }), { args: ['main'] });
    const log = join(env.MOORAGE_HOME, 'daemon.log');
    const replaceDaemon = async () => {
      const pid = await daemonPid();
      process.kill(pid, 'SIGKILL');
      await expect.poll(async () => ((await daemonPid()) ?? pid) !== pid, { timeout: 25_000 }).toBe(true);
      // A daemon that dies before it has taken the session is replaced only on the client's next request.
      await expect.poll(() => api('/status')).toMatchObject({ sessions: { live: 1 } });
    };
    write(log, 'Last words\n');
    await replaceDaemon();
    expect(readFileSync(log, 'utf8')).toContain('Last words');
    rmSync(log);
    await replaceDaemon();
    expect(textOf(await call('count'))).toBe('1');
  },
  SLOW,
);

test(
  'a server that cannot start behind the next daemon fails each call with its reason',
  async () => {
    const { editor, run, api } = user();
    const place = project({ main: { command: process.execPath, args: ['server.mjs'], catalog: false } });
    const script = write(join(place.cwd, 'server.mjs'), readFileSync(FIXTURE, 'utf8'));
    const { call, request, heard } = await editor(place, { args: ['main'] });
    await run(['stop']);
    write(script, 'console.error("No licence"); process.exit(1)');
    await expect(call('echo')).rejects.toThrow('No licence');
    await request('ping');
    expect((await api('/status')).sessions.live).toBe(1);
    expect(heard('notifications/tools/list_changed')).toHaveLength(1);
  },
  SLOW,
);

test(
  'connect in a folder that has been deleted says so',
  async () => {
    const { env } = user();
    const command = ['sh', '-c', 'cd "$0" && rmdir "$0" && exec "$@"', scratch(), process.execPath, MAIN];
    const { file } = project({ main: fixture().config });
    expect(await runCli(['connect', '-c', file], { env, command })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^moorage: The working folder .*\n$/),
    });
  },
  SLOW,
);

test(
  'a session whose folder is deleted still gets a new daemon, and the reason for a failed start',
  async () => {
    const { editor, run } = user();
    const cwd = scratch();
    const { file } = project({ here: fixture().config, elsewhere: fixture({ cwd: scratch() }).config });
    const { call } = await editor({ cwd, file });
    rmSync(cwd, { recursive: true });
    await run(['stop']);
    expect(textOf(await call('elsewhere__count'))).toBe('1');
    await expect(call('here__count')).rejects.toThrow(/working directory .* does not exist/);
  },
  SLOW,
);

test(
  'with a state folder that cannot be written, serve works and connect names the cause',
  async () => {
    const env = { MOORAGE_HOME: join(write(join(scratch(), 'file'), ''), 'state') };
    const { file } = project({ main: fixture().config });
    expect(await runCli(['connect', '-c', file], { env })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^moorage: Cannot write to the state folder.*\n$/),
    });
    const daemon = await startDaemon(['--config', file], { env, catalog: true });
    expect(textOf(await (await daemon.connect()).call('count'))).toBe('1');
    expect(daemon.output.stdout).toMatch(/Cannot write to the state folder.*\n.*--url/);
  },
  SLOW,
);

test.each(['socket', 'url'])(
  "call refuses a server's question, and takes arguments on several lines (by %s)",
  async (way) => {
    const { env, run } = user();
    const { url } = await startDaemon(['--config', project({ main: fixture().config }).file], { env });
    const { stdout } = await run(['call', 'main', 'ask', '{\n}', ...(way === 'url' ? ['--url', url] : [])]);
    expect(JSON.parse(stdout).error.code).toBe(-32601);
  },
  30_000,
);

test('logs refuses an unknown server, and stops following when nobody reads', async () => {
  const { env, run } = user();
  const daemon = await startDaemon(['--config', project({ main: fixture().config }).file], { env });
  const following = startCli(['logs', '-f'], { env });
  following.child.stdout.destroy();
  await daemon.connect();
  expect(await following.exited).toMatchObject({ code: 0 });
  expect(await run(['logs', 'mian'])).toMatchObject({ code: 2, stderr: expect.stringContaining('"main"') });
}, 30_000);

test(
  'promise 2: a client that has stopped reading and then closes stdin leaves nothing',
  async () => {
    const { env, api } = user();
    const server = fixture();
    const { child, ask, send } = rawEditor(env, project({ main: server.config }), 'main');
    await ask(initialize());
    child.stdout.pause();
    const params = { name: 'emit', arguments: { count: 1000, bytes: 100_000 } };
    send({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    await expect.poll(() => child.stdout.readableLength).toBeGreaterThan(0);
    child.stdin.end();
    await expect.poll(() => child.exitCode).toBe(0);
    await expect.poll(() => api('/status')).toMatchObject({ sessions: { live: 0 }, servers: [] });
  },
  SLOW,
);

test(
  'a draining daemon can be seen and hurried, and leaves its successor in reach',
  async () => {
    const { editor, api, run, daemonPid } = user();
    const server = fixture({ drainTimeout: '1h' });
    const place = project({ main: server.config });
    const drainWithCall = async (name, count) => {
      const { call } = await editor(place);
      const running = call('main__wait', { name }).catch((error) => error);
      await expect.poll(() => server.calls('wait')).toHaveLength(count);
      await api('/stop', 'POST');
      await expect.poll(() => api('/status')).toMatchObject({ isDraining: true });
      return { running, pid: await daemonPid() };
    };
    const first = await drainWithCall('first', 1);
    expect(await run(['stop', '--now'])).toMatchObject({ code: 0, stdout: 'Stopped.\n' });
    expect(await first.running).toBeInstanceOf(Error);

    const second = await drainWithCall('second', 2);
    await editor(place);
    const successor = await daemonPid();
    expect(successor).not.toBe(second.pid);
    process.kill(server.calls('wait')[1].pid);
    await expect.poll(() => isAlive(second.pid)).toBe(false);
    expect(await daemonPid()).toBe(successor);
  },
  SLOW,
);

test(
  'promise 5: a burst of subscriptions does not swell the daemon, and outlasts it',
  async () => {
    const { env, api, daemonPid } = user();
    const { ask, send, heard } = rawEditor(env, project({ main: fixture().config }), 'main');
    await ask(initialize());
    const before = (await api('/status')).memoryBytes;
    const uris = Array.from({ length: 900 }, (_, n) => `test://${'x'.repeat(1000)}/${n}`);
    for (const uri of uris) send(rpc(1, 'resources/subscribe', { uri }));
    let peak = 0;
    while (heard().length <= uris.length) peak = Math.max(peak, (await api('/status')).memoryBytes);
    expect(peak - before).toBeLessThan(100 * 2 ** 20);

    process.kill(await daemonPid(), 'SIGKILL');
    await expect.poll(() => heard().at(-1).method, { timeout: 30_000 }).toMatch(/list_changed/);
    send(rpc('last', 'tools/call', { name: 'inspect' }));
    await expect.poll(() => heard().at(-1).id).toBe('last');
    expect(JSON.parse(textOf(heard().at(-1).result)).subscriptions).toHaveLength(uris.length);
  },
  SLOW,
);
