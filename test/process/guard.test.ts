import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readlinkSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { GUARD_SCRIPT } from '../../src/upstream/process/guard-script.js';
import { descendantsOf, isAlive } from '../support/processes.js';
import { sh, startHost, stubborn, tree, wrappedStubbornTree } from './harness.js';

const linux = process.platform === 'linux';
const deaf = sh('echo "[$$]"; exec sleep 60');
const allGone = (pids: number[]) => expect.poll(() => pids.filter(isAlive), { timeout: 10_000 }).toEqual([]);
const guardsOf = (host: number, servers: number[]) =>
  descendantsOf(host).filter((pid) => !servers.includes(pid));

test("SIGKILL of the host ends its trees and its guard, and spares another host's", async () => {
  const killed = startHost([wrappedStubbornTree]);
  const other = startHost([tree({ child: { ignoreEof: true, detached: true } })]);
  const [pids, spared] = await Promise.all([killed.next(), other.next()]);
  const guards = guardsOf(killed.pid, pids);
  expect(pids.filter(isAlive)).toHaveLength(3);

  killed.host.kill('SIGKILL');
  await allGone([...pids, ...guards]);
  expect(spared.filter(isAlive)).toEqual(spared);
  other.tell('stop');
  await other.next();
});

test.each(['SIGKILL', 'SIGINT', 'SIGHUP'])(
  "%s to the host's whole group ends its servers",
  async (signal) => {
    const { pid, next, closed } = startHost([deaf]);
    const pids = await next();
    process.kill(-pid, signal);
    expect(await closed).toEqual([null, signal]);
    await allGone(pids);
  },
);

test.runIf(linux)("the host's death ends a detached descendant whose server exits first", async () => {
  const { host, next } = startHost([
    tree({ child: { ignoreEof: true, detached: true, child: { ...stubborn, clearEnv: true } } }),
  ]);
  const pids = await next();
  host.kill('SIGKILL');
  await allGone(pids);
});

test('a host with idle servers exits by itself, and they end', async () => {
  const { host, next, tell, closed } = startHost([wrappedStubbornTree]);
  const pids = await next();
  tell('idle');
  host.stdin.end();
  expect(await closed).toEqual([0, null]);
  await allGone(pids);
});

test.each([[[]], [['idle', 'busy']]])(
  'a busy server keeps its host alive until it ends (%j)',
  async (commands) => {
    const { host, next, tell, closed } = startHost([sh('sleep 0.5; exit 7')]);
    commands.forEach(tell);
    host.stdin.end();
    expect(await next()).toMatchObject({ exitCode: 7 });
    expect(await closed).toEqual([0, null]);
  },
);

test('a stop keeps an idle host alive until it is done', async () => {
  const { host, next, tell, closed } = startHost([deaf]);
  await next();
  tell('idle');
  tell('stop');
  host.stdin.end();
  expect(await next()).toBe('stopped');
  expect(await closed).toEqual([0, null]);
});

test('one guard serves all servers, and is replaced each time that it dies', async () => {
  const { host, pid, next } = startHost([deaf, deaf]);
  const pids = [...(await next()), ...(await next())];
  for (let round = 0; round < 2; round++) {
    const guards = guardsOf(pid, pids);
    expect(guards).toHaveLength(1);
    process.kill(guards[0], 'SIGKILL');
    await expect.poll(() => guardsOf(pid, [...pids, ...guards])).toHaveLength(1);
  }
  // The host answers only after the turn in which it briefed the new guard.
  host.stdin.write('stop\n');
  await next();
  expect(pids.filter(isAlive)).toHaveLength(1);
  host.kill('SIGKILL');
  await allGone(pids);
});

test('the guard leaves with the last server', async () => {
  const { pid, next, tell } = startHost([deaf]);
  await next();
  tell('stop');
  await expect.poll(() => descendantsOf(pid)).toEqual([]);
  expect(isAlive(pid)).toBe(true);
});

test.runIf(linux)("the guard holds neither the host's stdio nor its directory", async () => {
  const { pid, next } = startHost([deaf]);
  const [guard] = guardsOf(pid, await next());
  const held = (owner: number, name: string) => readlinkSync(`/proc/${owner}/${name}`);
  expect(['cwd', 'fd/1', 'fd/2'].map((name) => held(guard, name))).toEqual(['/', '/dev/null', '/dev/null']);
  expect(held(guard, 'fd/0')).not.toBe(held(pid, 'fd/0'));
});

test('the guard signals only the groups that it has not been told to forget', async () => {
  const groups = Array.from({ length: 4 }, () => {
    const leader = spawn('sleep', ['60'], { detached: true, stdio: 'ignore' });
    onTestFinished(() => void leader.kill());
    return leader.pid as number;
  });
  const forgotten = [groups[0], groups[2]];
  const guard = spawn('/bin/sh', ['-c', GUARD_SCRIPT], { env: { PATH: process.env.PATH } });
  guard.stdin.end(
    [...groups.map((id) => `watch ${id}\n`), ...forgotten.map((id) => `forget ${id}\n`)].join(''),
  );
  await once(guard, 'exit');
  expect(groups.filter(isAlive)).toEqual(forgotten);
});
