import type { ChildProcess, SpawnOptions } from 'node:child_process';
import spawn from 'cross-spawn';
import type { CommandTarget } from '../../config/types.js';
import { guard } from './guard.js';
import { MARK_VARIABLE, newMark } from './mark.js';
import { PosixTree } from './posix-tree.js';
import { type Root, stopTree } from './stop-tree.js';
import { WindowsTree } from './windows-tree.js';

export interface Launched {
  /** Without a pid if it could not be spawned; it then emits `error`, and may have no pipes. */
  readonly child: ChildProcess;
  /** Stops the whole tree. Call it once, and no later than just after the child's exit. */
  stop(): Promise<void>;
}

export function spawnOptions(
  cwd: string | undefined,
  env: Record<string, string>,
  platform: NodeJS.Platform,
): SpawnOptions {
  // On POSIX `detached` makes the child lead a process group. On Windows it would open a console
  // and take the child out of the job object that ends it with the host.
  return { cwd, env, stdio: 'pipe', detached: platform !== 'win32', windowsHide: true };
}

function rootOf(child: ChildProcess): Root {
  return {
    get running(): boolean {
      return child.exitCode === null && child.signalCode === null;
    },
    // On Windows, cross-spawn turns the exit of a command that was not found into an error.
    exited: new Promise((resolve) => child.once('exit', () => resolve()).once('error', () => resolve())),
    closeStdin: () => child.stdin?.end(),
  };
}

/** Spawns a server as the root of a tree that can be stopped. Throws what `spawn` throws. */
export function launch(target: CommandTarget, env: Record<string, string>): Launched {
  const windows = process.platform === 'win32';
  const mark = newMark();
  const options = spawnOptions(target.cwd, { ...env, [MARK_VARIABLE]: mark }, process.platform);
  const start = (): ChildProcess => spawn(target.command, target.args, options);
  const child = windows ? start() : guard.watch(start);
  if (child.pid === undefined) return { child, stop: () => Promise.resolve() };

  const root = rootOf(child);
  const tree = windows ? new WindowsTree(root, child.pid) : new PosixTree(root, child.pid, mark);
  return { child, stop: () => stopTree(root, tree).finally(() => guard.forget(child)) };
}
