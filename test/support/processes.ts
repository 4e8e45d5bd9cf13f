import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

// Shares no code with src/, so that a mistake there cannot hide a leak.

interface Row {
  pid: number;
  parent: number;
  zombie: boolean;
}

function fromProc(pid: number): Row[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, parent] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return [{ pid, parent: Number(parent), zombie: state === 'Z' || state === 'X' }];
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw error;
  }
}

function fromPs(...selection: string[]): Row[] {
  const ps = spawnSync('ps', [...selection, '-o', 'pid=', '-o', 'ppid=', '-o', 'state='], {
    encoding: 'utf8',
  });
  if (ps.error) throw ps.error;
  return [...ps.stdout.matchAll(/(\d+) +(\d+) +(\S+)/g)]
    .map(([, pid, parent, state]) => ({
      pid: Number(pid),
      parent: Number(parent),
      zombie: state?.[0] === 'Z',
    }))
    .filter(({ pid }) => pid !== ps.pid);
}

const linux = process.platform === 'linux';

/** Asks the operating system. A zombie counts as gone. */
export function isAlive(pid: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) throw new TypeError(`Not a pid: ${pid}`);
  return (linux ? fromProc(pid) : fromPs('-p', String(pid))).some(({ zombie }) => !zombie);
}

/** The living children of `pid`, their children, and so on. A host's include its guard, an `sh`. */
export function descendantsOf(pid: number): number[] {
  const rows = linux
    ? readdirSync('/proc').map(Number).filter(Number.isInteger).flatMap(fromProc)
    : fromPs('-A');
  const below = (parent: number): number[] =>
    rows.filter((row) => row.parent === parent && !row.zombie).flatMap((row) => [row.pid, ...below(row.pid)]);
  return below(pid);
}
