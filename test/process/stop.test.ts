import { describe, expect, test } from 'vitest';
import { descendantsOf, isAlive } from '../support/processes.js';
import { command, node, sh, start, stubborn, timed, tree, wrappedStubbornTree } from './harness.js';

const linux = process.platform === 'linux';

describe('stop', () => {
  test('ends a wrapper, a server that ignores EOF and SIGTERM, and its child', async () => {
    const { server, pid, firstLine, endings } = start(wrappedStubbornTree);
    const pids = await firstLine();
    expect([pid, ...descendantsOf(pid)]).toEqual(pids);
    expect(pids.filter(isAlive)).toHaveLength(3);

    expect(await timed(server.stop())).toBeLessThan(5000);
    expect(pids.filter(isAlive)).toEqual([]);
    expect(endings).toEqual([]);
  });

  test('lets a server that exits on EOF finish, with no signal', async () => {
    const { server, firstLine, logs } = start(sh('echo 1; cat; printf saved >&2'));
    await firstLine();
    expect(await timed(server.stop())).toBeLessThan(1500);
    expect(logs).toEqual([['saved', 'stderr']]);
  });

  test('sends SIGTERM promptly to a server that ignores EOF', async () => {
    const { server, pid, firstLine, logs } = start(
      sh('trap "echo terminated >&2; exit" TERM; sleep 60 & echo 1; wait'),
    );
    await firstLine();
    expect(await timed(server.stop())).toBeLessThan(2000);
    expect(logs).toEqual([['terminated', 'stderr']]);
    expect(isAlive(pid)).toBe(false);
  });

  test('is one stop however often it is called, and works at once after the start', async () => {
    const { server, pid } = start(command('sleep', ['60']));
    expect(server.stop()).toBe(server.stop());
    await server.stop();
    expect(isAlive(pid)).toBe(false);
  });

  test('ends a suspended server', async () => {
    const { server, pid } = start(command('cat'));
    process.kill(pid, 'SIGSTOP');
    await server.stop();
    expect(isAlive(pid)).toBe(false);
  });

  test('overrides a pause, so that a server blocked on stdout can exit by itself', async () => {
    const { server, logs } = start(sh('trap "" TERM; head -c 2000000 /dev/zero; echo finished >&2'));
    server.pause();
    const stopped = server.stop();
    server.pause();
    await stopped;
    expect(logs).toEqual([['finished', 'stderr']]);
  });

  test('ends what a crashed server left in its group', async () => {
    const { server, pid, firstLine, ending } = start(tree({ child: { ignoreEof: true } }));
    const pids = await firstLine();
    process.kill(pid, 'SIGKILL');
    await ending();
    await server.stop();
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test('ends many trees at once, and no other', async () => {
    const bystander = start(tree({ child: { ignoreEof: true, detached: true } }));
    const spared = await bystander.firstLine();
    const servers = Array.from({ length: 40 }, () => start(sh('sleep 60 & echo "[$$,$!]"; wait')));
    const pids = (await Promise.all(servers.map(({ firstLine }) => firstLine()))).flat();
    expect(await timed(Promise.all(servers.map(({ server }) => server.stop())))).toBeLessThan(5000);
    expect(pids.filter(isAlive)).toEqual([]);
    expect(spared.filter(isAlive)).toEqual(spared);
  });
});

describe('descendants that left the group', () => {
  test('are found by parentage, even with an empty environment', async () => {
    const { server, firstLine } = start(
      tree({ child: { ignoreEof: true, detached: true, clearEnv: true, child: stubborn } }),
    );
    const pids = await firstLine();
    expect(await timed(server.stop())).toBeLessThan(5000);
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test.runIf(linux)("are found by their mark once orphaned, and another server's are spared", async () => {
    const plan = tree({ child: { ignoreEof: true, detached: true } });
    const crashed = start(plan);
    const other = start(sh('(setsid sleep 60 & echo $!); cat'));
    const [pids, othersOrphan] = await Promise.all([crashed.firstLine(), other.firstLine()]);
    process.kill(crashed.pid, 'SIGKILL');
    await crashed.ending();
    await crashed.server.stop();
    expect(pids.filter(isAlive)).toEqual([]);
    expect(isAlive(othersOrphan)).toBe(true);

    await other.server.stop();
    expect(isAlive(othersOrphan)).toBe(false);
  });

  test.runIf(linux)('are found when they start during the stop', async () => {
    const { server, firstLine, logs } = start(
      node(`process.stdin.resume().on('end', () => {
          console.error(child_process.spawn('sleep', ['60'], { detached: true, stdio: 'ignore' }).pid);
          process.exit();
        });
        process.on('SIGTERM', () => {});
        console.log(1);`),
    );
    await firstLine();
    await server.stop();
    expect(isAlive(Number(logs[0][0]))).toBe(false);
  });
});

test.runIf(linux)('a zombie that nobody reaps does not delay the stop', async () => {
  // The zombie's parent never waits, and is out of reach: detached, orphaned and unmarked.
  const { server, firstLine } = start(
    sh(`(env -i PATH="$PATH" sh -c 'sleep 60 & exec setsid sh -c "echo [\\$\\$,$!]; exec sleep 20"' &); cat`),
  );
  const [parent, zombie] = await firstLine();
  try {
    expect(await timed(server.stop())).toBeLessThan(2000);
    expect(isAlive(zombie)).toBe(false);
    expect(process.kill(zombie, 0)).toBe(true);
  } finally {
    process.kill(parent, 'SIGKILL');
  }
});
