import { mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { isAlive } from '../support/processes.js';
import { command, node, sh, start, startHost } from './harness.js';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'moorage process ')));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function file(name: string, text: string, mode: number) {
  writeFileSync(join(folder, name), text, { mode });
  return join(folder, name);
}

describe('starting', () => {
  test('passes exact arguments to a bare name on a PATH with spaces, in its cwd', async () => {
    file('tool', '#!/bin/sh\npwd; printf "<%s>" "$@"', 0o755);
    const args = ['a b', '', '"q"', '$HOME', '*', 'é;|&'];
    const { ending } = start(command('tool', args, { env: { PATH: folder }, cwd: folder }));
    expect((await ending()).stdout).toBe(`${folder}\n${args.map((arg) => `<${arg}>`).join('')}`);
  });

  test.each([false, true])('gives the child its environment (inheritEnv: %s)', async (inheritEnv) => {
    vi.stubEnv('MOORAGE_TOKEN', 'for the host');
    vi.stubEnv('UNRELATED', 'inherited');
    const target = node('console.log(JSON.stringify(process.env))', { env: { OWN: 'own' } });
    const env = await start(target, inheritEnv).firstLine();
    expect([env.PATH, env.OWN, env.MOORAGE_TOKEN]).toEqual([process.env.PATH, 'own', undefined]);
    expect(env.UNRELATED).toBe(inheritEnv ? 'inherited' : undefined);
  });

  test.each([
    [command('moorage-no-such-command'), /"moorage-no-such-command" was not found on PATH/],
    [command('npx -y server'), /Arguments belong in "args"/],
    [command(join(folder, 'absent')), /was not found\. Correct the path/],
    [command(file('orphan', '#!/no/such/shell\n', 0o755)), /interpreter .* was not found/],
    [command(file('plain', '', 0o644)), /not executable.*chmod/],
    [command('cat', [], { cwd: join(folder, 'absent') }), /working directory .*absent/],
    [command('cat', [], { cwd: join(folder, 'plain') }), /working directory .*plain/],
    [command('cat', ['x'.repeat(4_000_000)]), /too large/],
    [command(''), /is empty/],
    [command('cat', [], { env: { A: 'hidden\0' } }), /^(?!.*hidden).*NUL character/],
  ])('explains a failure, never synchronously (%#)', async (target, explanation) => {
    const { server, endings, ending } = start(target);
    expect(endings).toEqual([]);
    expect(server.pid).toBeUndefined();
    server.write('ignored');
    server.pause();
    const { exit, failure } = await ending();
    expect(failure).toMatch(explanation);
    expect(exit).toEqual({ exitCode: null, signal: null, stderr: '' });
  });

  test('explains that the host has run out of files', async () => {
    const { tell, next } = startHost([], 'ulimit -n 256');
    tell('startWithoutFiles');
    expect((await next()).failure).toMatch(/EMFILE.*ulimit -n/);
  });

  test('reports no failure after stop()', async () => {
    const stopped = start(command('moorage-no-such-command'));
    await stopped.server.stop();
    await start(command('moorage-no-such-command')).ending();
    expect(stopped.endings).toEqual([]);
  });

  test.runIf(process.platform === 'linux')('leaves no file open, started or not', async () => {
    const openFiles = () => readdirSync('/proc/self/fd').length;
    const cycle = () =>
      Promise.all(['cat', 'moorage-no-such-command'].map((name) => start(command(name)).server.stop()));
    await cycle();
    const before = openFiles();
    for (let round = 0; round < 10; round++) await cycle();
    await expect.poll(openFiles).toBeLessThanOrEqual(before);
  });
});

describe('pipes', () => {
  test('writes one byte for each character', async () => {
    const { server, stdout } = start(command('cat'));
    server.write(Buffer.from('é😀').toString('latin1'));
    await expect.poll(stdout).toBe('é😀');
  });

  test('a pause backs up into unwritten bytes, and a resume delivers them all', async () => {
    const { server, stdout, logs } = start(sh('echo 1; echo ready >&2; exec cat'));
    server.pause();
    server.write('x'.repeat(3_000_000));
    await expect.poll(() => logs).toHaveLength(1);
    expect([stdout(), server.unwrittenBytes]).toEqual(['', 3_000_000]);
    server.resume();
    await expect.poll(() => [stdout().length, server.unwrittenBytes]).toEqual([3_000_002, 0]);
  });

  test.each(["'x'.repeat(5e6)", "'a line of log\\n'.repeat(360000)"])(
    'drains %s from stderr',
    async (flood) => {
      const { ending, logs } = start(node(`process.stderr.write(${flood} + 'why', () => console.log(1))`));
      const { exit, stdout } = await ending();
      expect(stdout).toBe('1\n');
      expect(logs.every(([line]) => line.length <= 2000)).toBe(true);
      expect(exit.stderr).toMatch(/^.{2045}why$/s);
    },
  );

  test("masks the server's secrets, and keeps noise out of the exit's stderr", async () => {
    const { server, ending, logs } = start({
      ...sh('echo "bad $API_KEY" >&2'),
      env: { API_KEY: 'k-123456' },
    });
    server.noise('banner k-123456');
    expect((await ending()).exit.stderr).toBe('bad ***');
    expect(logs).toEqual([
      ['banner ***', 'stdout'],
      ['bad ***', 'stderr'],
    ]);
  });
});

describe('ended', () => {
  test('comes once, after all stdout, with the code and the last words, despite a pause', async () => {
    const { server, ending, endings } = start(sh('head -c 5000 /dev/zero; printf "no key" >&2; exit 3'));
    server.pause();
    const { exit, failure, stdout } = await ending();
    expect(exit).toEqual({ exitCode: 3, signal: null, stderr: 'no key' });
    expect([failure, stdout.length]).toEqual([undefined, 5000]);
    server.write('too late');
    await server.stop();
    expect(endings).toHaveLength(1);
  });

  test('names the signal', async () => {
    expect((await start(sh('kill -9 $$')).ending()).exit).toMatchObject({
      exitCode: null,
      signal: 'SIGKILL',
    });
  });

  test('does not wait for a grandchild that holds the pipes, and ends it unasked', async () => {
    const { exit, stdout } = await start(sh('sleep 60 & echo $!; printf why >&2; exit 2')).ending();
    expect(exit).toEqual({ exitCode: 2, signal: null, stderr: 'why' });
    await expect.poll(() => isAlive(Number(stdout))).toBe(false);
  });

  test('comes when a living server closes its stdout', async () => {
    const { server, pid, ending } = start(sh('exec sleep 60 >&-'));
    expect((await ending()).exit).toMatchObject({ exitCode: null, signal: null });
    await server.stop();
    expect(isAlive(pid)).toBe(false);
  });

  test("comes when a living server's stdin breaks", async () => {
    const { server, firstLine, ending } = start(sh('exec <&-; echo 1; exec sleep 60'));
    await firstLine();
    server.write('anyone?\n');
    expect((await ending()).exit).toMatchObject({ exitCode: null, signal: null });
  });
});
