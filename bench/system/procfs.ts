import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

const TCP_LISTEN = '0A';
/** 127.0.0.1, as /proc/net/tcp writes it. */
const LOOPBACK = '0100007F';

const read = (pid: number, file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');

/** User and system time of all the threads of a process, without its children. */
export function cpuSeconds(pid: number): number {
  // The scheduler counts nanoseconds. The ticks in `stat` are too coarse for a short round.
  const ofThread = (thread: string): number =>
    Number(readIfAlive(pid, `task/${thread}/schedstat`).split(' ')[0]);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + ofThread(thread), 0) / 1e9;
}

/** The most resident memory that a process has ever had. */
export function peakMib(pid: number): number {
  return Number(/^VmHWM:\s*(\d+) kB/m.exec(read(pid, 'status'))?.[1]) / 1024;
}

/** A process may end at any moment, and then has nothing to show. */
function readIfAlive(pid: number, file: string): string {
  try {
    return read(pid, file);
  } catch (error) {
    if (!['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    return '';
  }
}

/** Resident memory, with each shared page divided among the processes that share it. */
export function proportionalMib(pid: number): number {
  return Number(/^Pss:\s*(\d+) kB/m.exec(readIfAlive(pid, 'smaps_rollup'))?.[1] ?? 0) / 1024;
}

export const commandLine = (pid: number): string[] => readIfAlive(pid, 'cmdline').split('\0');

/** A process and all its descendants. */
export function treeOf(root: number): number[] {
  const parents = readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => ({ pid, parent: Number(/^PPid:\s*(\d+)/m.exec(readIfAlive(pid, 'status'))?.[1]) }));
  const from = (pid: number): number[] => [
    pid,
    ...parents.filter(({ parent }) => parent === pid).flatMap((child) => from(child.pid)),
  ];
  return from(root);
}

/** Whether a process listens on TCP, and on no address but 127.0.0.1. */
export function listensOnLoopbackOnly(pid: number): boolean {
  const open = new Set(readdirSync(`/proc/${pid}/fd`).map((fd) => linkTarget(`/proc/${pid}/fd/${fd}`)));
  const listeners = readdirSync(`/proc/${pid}/net`)
    .filter((table) => table === 'tcp' || table === 'tcp6')
    .flatMap((table) => read(pid, `net/${table}`).split('\n'))
    .map((row) => row.trim().split(/\s+/))
    .filter((fields) => fields[3] === TCP_LISTEN && open.has(`socket:[${fields[9]}]`));
  return listeners.length > 0 && listeners.every((fields) => fields[1]?.startsWith(`${LOOPBACK}:`));
}

/** A descriptor may close between the listing and the look-up. */
function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    return undefined;
  }
}
