import { describe, expect, test, vi } from 'vitest';
import { childEnvironment } from '../../src/upstream/process/environment.js';
import { spawnOptions } from '../../src/upstream/process/launch.js';
import { withRelatives } from '../../src/upstream/process/posix-tree.js';
import { parseProcStat, parsePs, readProcessTable } from '../../src/upstream/process/process-table.js';
import { taskkillCommand, WindowsTree } from '../../src/upstream/process/windows-tree.js';

describe('the environment', () => {
  const system = { PATH: '/bin', LC_ALL: 'C', https_proxy: 'p', NODE_EXTRA_CA_CERTS: 'ca', DISPLAY: ':0' };
  const host = { ...system, AWS_SECRET: 's', path: 'other', MOORAGE_TOKEN: 't' };

  test('is the system variables and its own', () => {
    expect(childEnvironment({ PATH: '/own' }, false, host, 'linux')).toEqual({ ...system, PATH: '/own' });
  });

  test("inherits everything but Moorage's variables, which the config may still set", () => {
    expect(childEnvironment({ MOORAGE_HOME: 'h' }, true, host, 'linux')).toEqual({
      ...system,
      AWS_SECRET: 's',
      path: 'other',
      MOORAGE_HOME: 'h',
    });
  });

  test('ignores case on Windows', () => {
    const windows = { Path: 'a', SystemRoot: 'b', 'ProgramFiles(x86)': 'c', Moorage_Token: 't', Other: 'o' };
    const expected = { PATH: 'own', SystemRoot: 'b', 'ProgramFiles(x86)': 'c' };
    expect(childEnvironment({ PATH: 'own' }, false, windows, 'win32')).toEqual(expected);
    expect(childEnvironment({ PATH: 'own' }, true, windows, 'win32')).toEqual({ ...expected, Other: 'o' });
  });
});

describe('Windows', () => {
  test('spawns with no window and inside the job object', () => {
    expect(spawnOptions(undefined, {}, 'win32')).toMatchObject({ detached: false, windowsHide: true });
    expect(spawnOptions(undefined, {}, 'darwin')).toMatchObject({ detached: true });
  });

  test("uses the system's own taskkill on the whole tree", () => {
    expect(taskkillCommand(42, { SystemRoot: 'D:\\Win' })).toEqual([
      'D:\\Win\\System32\\taskkill.exe',
      ['/PID', '42', '/T', '/F'],
    ]);
  });

  test('kills only as the last step, and never a pid that may have been reused', () => {
    const root = { running: true, exited: Promise.resolve(), closeStdin() {} };
    const kill = vi.fn();
    const tree = new WindowsTree(root, 42, kill);
    tree.signal('SIGTERM');
    tree.signal('SIGKILL');
    expect(tree.empty).toBe(false);
    root.running = false;
    tree.signal('SIGKILL');
    expect([tree.empty, kill.mock.calls]).toEqual([true, [[42]]]);
  });
});

describe('the process table', () => {
  test('reads /proc whatever the name, and tells a zombie from a process with threads left', () => {
    const stat = (threads: number) => `12 (a) R (b\n) Z 3 4 5 0 -1 0 0 0 0 0 0 0 0 0 20 0 ${threads} 0 777 0`;
    expect(parseProcStat(stat(1))).toEqual({ pid: 12, parent: 3, group: 4, started: 777, zombie: true });
    expect(parseProcStat(stat(2)).zombie).toBe(false);
  });

  test('reads ps', () => {
    expect(
      parsePs('    1     0     1 Ss   Mon Jan  5 10:00:00 2026\n50123 1 77 Z+ Mon Jan  5 10:00:07 2026  \n'),
    ).toEqual([
      { pid: 1, parent: 0, group: 1, started: +new Date(2026, 0, 5, 10, 0, 0), zombie: false },
      { pid: 50123, parent: 1, group: 77, started: +new Date(2026, 0, 5, 10, 0, 7), zombie: true },
    ]);
  });

  test('is scanned once for concurrent callers, and afresh for later ones', async () => {
    const [first, second] = await Promise.all([readProcessTable(), readProcessTable()]);
    expect(first?.get(process.pid)?.parent).toBe(process.ppid);
    expect(second).toBe(first);
    expect(await readProcessTable()).not.toBe(first);
  });

  test('relatives never include the rest of a group that an outsider leads', () => {
    const entry = (pid: number, parent: number, group: number) => ({
      pid,
      parent,
      group,
      started: 0,
      zombie: false,
    });
    const seed = entry(20, 10, 10);
    const rows = [entry(5, 1, 30), entry(10, 1, 10), entry(11, 10, 10), seed, entry(30, 20, 30)];
    const members = withRelatives([seed], new Map(rows.map((row) => [row.pid, row])));
    expect([...members.keys()]).toEqual([20, 30, 5]);
  });
});
