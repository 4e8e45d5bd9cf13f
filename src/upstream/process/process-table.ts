import { execFile } from 'node:child_process';
import { closeSync, openSync, readSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';

export interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  /** In the platform's own unit. With the pid, it tells a process from a later one with that pid. */
  readonly started: number;
  readonly zombie: boolean;
}

export type ProcessTable = ReadonlyMap<number, ProcessEntry>;

/** About a millisecond of reading. */
const ENTRIES_PER_TURN = 64;
const statBuffer = Buffer.alloc(2048);

export function parseProcStat(stat: string): ProcessEntry {
  // The name, in parentheses, may hold any character.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return {
    pid: Number.parseInt(stat, 10),
    parent: Number(fields[1]),
    group: Number(fields[2]),
    started: Number(fields[19]),
    // A process whose first thread has ended shows as a zombie while its others run.
    zombie: /[ZX]/.test(fields[0] ?? '') && Number(fields[17]) <= 1,
  };
}

export function parsePs(output: string): ProcessEntry[] {
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(.+)$/gm)].map(
    ([, pid, parent, group, state = '', started = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started: Date.parse(started),
      zombie: state.startsWith('Z'),
    }),
  );
}

/** Linux only. Undefined if the process is gone or hidden. */
export function readProcEntry(pid: number): ProcessEntry | undefined {
  let file: number | undefined;
  try {
    file = openSync(`/proc/${pid}/stat`, 'r');
    return parseProcStat(statBuffer.toString('latin1', 0, readSync(file, statBuffer)));
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Short synchronous slices cost far less than four trips to the thread pool for each process. */
async function listFromProc(): Promise<ProcessEntry[]> {
  const pids = (await readdir('/proc')).map(Number).filter(Number.isInteger);
  const entries: ProcessEntry[] = [];
  for (const [index, pid] of pids.entries()) {
    if (index > 0 && index % ENTRIES_PER_TURN === 0) await nextTurn();
    const entry = readProcEntry(pid);
    if (entry) entries.push(entry);
  }
  return entries;
}

async function listFromPs(): Promise<ProcessEntry[]> {
  const columns = ['pid', 'ppid', 'pgid', 'state', 'lstart'].flatMap((name) => ['-o', `${name}=`]);
  const { stdout } = await promisify(execFile)('/bin/ps', ['-A', ...columns], {
    env: { LC_ALL: 'C' },
    maxBuffer: Number.POSITIVE_INFINITY,
    timeout: 2000,
  });
  return parsePs(stdout);
}

async function scan(): Promise<ProcessTable | undefined> {
  const entries = await (process.platform === 'linux' ? listFromProc() : listFromPs()).catch(() => []);
  const table = new Map(entries.map((entry) => [entry.pid, entry]));
  // A table without this process is incomplete, or describes another pid namespace.
  return table.get(process.pid)?.parent === process.ppid ? table : undefined;
}

let latest: Promise<unknown> = Promise.resolve();
let queued: Promise<ProcessTable | undefined> | undefined;

/**
 * Every process, from a scan that begins after this call; undefined if the system will not say.
 * One scan runs at a time, and all who ask meanwhile share the next.
 */
export function readProcessTable(): Promise<ProcessTable | undefined> {
  if (!queued) {
    queued = latest.then(() => {
      queued = undefined;
      return scan();
    });
    latest = queued;
  }
  return queued;
}
