import { carriesMark } from './mark.js';
import { type ProcessEntry, type ProcessTable, readProcEntry, readProcessTable } from './process-table.js';
import type { ProcessTree, Root, StopSignal } from './stop-tree.js';

/** Whether anything received the signal. A negative target is a process group. */
function send(target: number, signal: StopSignal | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}

/** `seeds`, their descendants, and the rest of every group that one of those leads. */
export function withRelatives(
  seeds: readonly ProcessEntry[],
  table: ProcessTable,
): Map<number, ProcessEntry> {
  const members = new Map(seeds.map((entry) => [entry.pid, entry]));
  for (let size = 0; size < members.size; ) {
    size = members.size;
    for (const entry of table.values()) {
      if (members.has(entry.parent) || members.has(entry.group)) members.set(entry.pid, entry);
    }
  }
  return members;
}

/**
 * The process group that a server leads, and the strays: descendants that have left it.
 *
 * The system does not reuse a group's id while the group has a member. So the group is signalled
 * only until it is first seen empty, and a stray only while its start time still matches.
 */
export class PosixTree implements ProcessTree {
  empty = false;
  readonly #root: Root;
  readonly #group: number;
  readonly #mark: string;
  /** Known on Linux only, which is also where marks can be read. */
  readonly #started: number | undefined;
  #groupExists = true;
  #strays: readonly ProcessEntry[] = [];

  constructor(root: Root, pid: number, mark: string) {
    this.#root = root;
    this.#group = pid;
    this.#mark = mark;
    this.#started = readProcEntry(pid)?.started;
    void root.exited.then(() => this.#signalGroup(0));
  }

  async survey(): Promise<void> {
    const rootWasReaped = !this.#root.running;
    const table = await readProcessTable();
    if (rootWasReaped && table?.has(this.#group)) this.#groupExists = false;
    this.#signalGroup(0);
    if (!table) {
      this.#strays = [];
      this.empty = rootWasReaped && !this.#groupExists;
      return;
    }

    const inGroup = (entry: ProcessEntry): boolean => this.#groupExists && entry.group === this.#group;
    const known = [
      ...[...table.values()].filter(inGroup),
      ...this.#strays.flatMap(({ pid, started }) => {
        const entry = table.get(pid);
        return entry?.started === started ? [entry] : [];
      }),
    ];
    const members = [...withRelatives([...known, ...(await this.#markedOrphans(table))], table).values()];
    this.#strays = members.filter((entry) => !inGroup(entry));
    this.empty = rootWasReaped && members.every((entry) => entry.zombie);
    // A scan is not atomic: a member may have forked and exited while it ran.
    if (this.empty) this.#signalGroup('SIGKILL');
  }

  signal(signal: StopSignal): void {
    this.#signalGroup(signal);
    const pids = new Set(this.#strays.map(({ pid }) => pid));
    for (const { pid, group, started } of this.#strays) {
      if (this.#started !== undefined && readProcEntry(pid)?.started !== started) continue;
      // A stray's group is ours only if a stray leads it. Each process gets a signal once.
      if (group === pid) send(-group, signal);
      else if (!pids.has(group)) send(pid, signal);
    }
  }

  #signalGroup(signal: StopSignal | 0): void {
    this.#groupExists &&= send(-this.#group, signal) || this.#root.running;
  }

  /** An orphan is no older than the server, and was adopted by an ancestor of this host (or by pid 1). */
  async #markedOrphans(table: ProcessTable): Promise<ProcessEntry[]> {
    const since = this.#started;
    if (since === undefined) return [];
    const adopters = new Set([1]);
    for (let pid = process.ppid; pid > 0 && !adopters.has(pid); pid = table.get(pid)?.parent ?? 0) {
      adopters.add(pid);
    }
    const orphans = [...table.values()].filter(
      ({ started, parent, zombie }) => started >= since && adopters.has(parent) && !zombie,
    );
    const marked = await Promise.all(orphans.map(({ pid }) => carriesMark(pid, this.#mark)));
    return orphans.filter((_, index) => marked[index]);
  }
}
