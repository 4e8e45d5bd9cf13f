import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { readProcessTable } from './process-table.js';

async function residentFromProc(pid: number): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'latin1').catch(() => '');
  return Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1] ?? 0) * 1024;
}

async function residentFromPs(): Promise<(pid: number) => number> {
  const { stdout } = await promisify(execFile)('/bin/ps', ['-A', '-o', 'pid=', '-o', 'rss=']);
  const sizes = new Map(
    [...stdout.matchAll(/(\d+) +(\d+)/g)].map(([, pid, kib]) => [Number(pid), Number(kib)]),
  );
  return (pid) => (sizes.get(pid) ?? 0) * 1024;
}

/** The resident memory of each of these processes with its descendants. Empty where the system will not say. */
export async function memoryOfTrees(roots: readonly number[]): Promise<Map<number, number>> {
  const table = roots.length > 0 && process.platform !== 'win32' ? await readProcessTable() : undefined;
  if (!table) return new Map();
  const resident = process.platform === 'linux' ? residentFromProc : await residentFromPs();
  const totals = new Map(roots.map((pid) => [pid, 0]));
  for (const entry of table.values()) {
    let root: typeof entry | undefined = entry;
    // A scan is not one instant, so reused pids could form a loop.
    for (let steps = 64; root && !totals.has(root.pid); steps--)
      root = steps > 0 ? table.get(root.parent) : undefined;
    if (root) totals.set(root.pid, (await resident(entry.pid)) + (totals.get(root.pid) as number));
  }
  return totals;
}
