import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { messageOf } from '../../errors.js';
import { GUARD_SCRIPT } from './guard-script.js';
import { MARK_PREFIX, MARK_VARIABLE } from './mark.js';
import { readProcEntry } from './process-table.js';

const FIRST_RETRY = 50;
const SLOWEST_RETRY = 10_000;

function spawnShell(): ChildProcess {
  // The command line does not name Moorage, so that killing Moorage by name spares its guard.
  return spawn('/bin/sh', ['-c', 'eval "$GUARD_SCRIPT"', 'server-guard'], {
    // Its own session: what is sent to the host's group or terminal does not reach it.
    detached: true,
    cwd: '/',
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {
      PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}`,
      HOST_STARTED: String(readProcEntry(process.pid)?.started ?? ''),
      GUARD_SCRIPT,
      MARK_VARIABLE,
      MARK_PREFIX,
    },
  });
}

/** One shell that outlives the host and stops the process groups that the host could not. */
class Guard {
  /** By child, not by id: a stopped group's id may be reused before it is forgotten. */
  readonly #watched = new Set<ChildProcess>();
  #shell: ChildProcess | undefined;
  #retry: NodeJS.Timeout | undefined;
  #retryDelay = FIRST_RETRY;
  #warned = false;

  /** Runs `spawnLeader` with the guard already up, so that the new group is watched at once. */
  watch(spawnLeader: () => ChildProcess): ChildProcess {
    this.#start();
    try {
      const leader = spawnLeader();
      if (leader.pid !== undefined) {
        this.#watched.add(leader);
        this.#tell('watch', leader);
      }
      return leader;
    } finally {
      this.#dismissIfIdle();
    }
  }

  forget(leader: ChildProcess): void {
    if (!this.#watched.delete(leader)) return;
    this.#tell('forget', leader);
    this.#dismissIfIdle();
  }

  #tell(verb: 'watch' | 'forget', leader: ChildProcess): void {
    this.#shell?.stdin?.write(`${verb} ${leader.pid}\n`);
  }

  #start(): void {
    if (this.#shell) return;
    clearTimeout(this.#retry);
    let shell: ChildProcess;
    try {
      shell = spawnShell();
    } catch (error) {
      this.#replaceLater(error);
      return;
    }
    const startedAt = performance.now();
    const lost = (error?: Error): void => {
      if (this.#shell !== shell) return;
      this.#shell = undefined;
      if (performance.now() - startedAt > SLOWEST_RETRY) this.#retryDelay = FIRST_RETRY;
      this.#replaceLater(error);
    };
    this.#shell = shell;
    shell.on('error', lost).on('exit', () => lost());
    shell.unref();
    (shell.stdin as Socket | undefined)?.on('error', () => {}).unref();
    for (const leader of this.#watched) this.#tell('watch', leader);
  }

  #replaceLater(error: unknown): void {
    if (error && !this.#warned) {
      this.#warned = true;
      process.emitWarning(
        `Moorage could not start its guard (${messageOf(error)}). Until it can, servers may outlive this process.`,
      );
    }
    this.#retry = setTimeout(() => this.#start(), this.#retryDelay).unref();
    this.#retryDelay = Math.min(2 * this.#retryDelay, SLOWEST_RETRY);
  }

  #dismissIfIdle(): void {
    if (this.#watched.size > 0) return;
    clearTimeout(this.#retry);
    this.#retryDelay = FIRST_RETRY;
    this.#shell?.stdin?.end();
    this.#shell = undefined;
  }
}

/** Shared by every pool, because what it waits for is the end of the whole process. */
export const guard = new Guard();
