import { execFile } from 'node:child_process';
import { win32 } from 'node:path';
import type { Environment } from '../../config/types.js';
import type { ProcessTree, Root, StopSignal } from './stop-tree.js';

/** By full path, because Windows looks for a bare name in the working directory first. */
export function taskkillCommand(pid: number, host: Environment): [string, string[]] {
  const file = win32.join(host.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  return [file, ['/PID', String(pid), '/T', '/F']];
}

function taskkill(pid: number): void {
  try {
    execFile(...taskkillCommand(pid, process.env), { windowsHide: true }, () => {});
  } catch {
    // The server is still running, so the next round tries again.
  }
}

/** Windows finds a tree from its root, whose pid is ours only until it exits. */
export class WindowsTree implements ProcessTree {
  readonly #root: Root;
  readonly #pid: number;
  readonly #kill: (pid: number) => void;

  constructor(root: Root, pid: number, kill: (pid: number) => void = taskkill) {
    this.#root = root;
    this.#pid = pid;
    this.#kill = kill;
  }

  get empty(): boolean {
    return !this.#root.running;
  }

  survey(): Promise<void> {
    return Promise.resolve();
  }

  /** A process without a window has no polite signal, so that step only gives it more time. */
  signal(signal: StopSignal): void {
    if (signal === 'SIGKILL' && this.#root.running) this.#kill(this.#pid);
  }
}
