import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import type { Probed } from './probe.js';

const FLAGS = ['--expose-gc', '--no-warnings', '--import', new URL('probe.js', import.meta.url).href];

/** A process that runs Moorage: `moorage serve`, or a program that uses the library. */
export class Host {
  readonly child: ChildProcessWithoutNullStreams;
  /** Says how it ended. */
  readonly exited: Promise<string>;
  isGone = false;

  constructor(args: readonly string[], env: NodeJS.ProcessEnv) {
    const stdio = ['pipe', 'pipe', 'pipe', 'ipc'] as const;
    // Detached, so that Ctrl-C reaches the run alone.
    this.child = spawn(process.execPath, [...FLAGS, ...args], {
      env,
      stdio: [...stdio],
      detached: true,
    }) as typeof this.child;
    let stderr = '';
    this.child.stderr.on('data', (chunk) => {
      stderr = `${stderr}${chunk}`.slice(-3000);
    });
    // A broken pipe means an exit.
    this.child.stdin.on('error', () => {});
    this.exited = once(this.child, 'exit').then(([code, signal]) => {
      this.isGone = true;
      return `exited with ${signal ?? code}. The end of its stderr:\n${stderr}`;
    });
  }

  get pid(): number {
    return this.child.pid as number;
  }

  /** Rejects if the process ends first. */
  async until<T>(work: Promise<T>): Promise<T> {
    const done = await Promise.race([work.then((value) => ({ value })), this.exited]);
    if (typeof done === 'string') throw new Error(`Moorage ${done}`);
    return done.value;
  }

  async probe(): Promise<Probed & { descriptors: number }> {
    this.child.send('probe');
    const [probed] = await this.until(once(this.child, 'message'));
    return { ...probed, descriptors: readdirSync(`/proc/${this.pid}/fd`).length };
  }
}
