import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface, type Interface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';

const PATIENCE_SECONDS = 60;
const STOP_TIMEOUT_MS = 10_000;
const STDERR_TAIL = 4000;

const running = new Set<Program>();

/** Stops every program, also one that starts meanwhile. */
export async function stopAll(): Promise<void> {
  while (running.size > 0) await Promise.all([...running].map((program) => program.stop()));
}

/** A Node process that exits when its stdin closes, so that it cannot outlive the benchmark. */
export class Program {
  readonly #child: ChildProcessWithoutNullStreams;
  #lines: Interface | undefined;
  readonly #exited: Promise<string>;
  #stderr = '';

  constructor(
    readonly name: string,
    nodeArgs: readonly string[],
    env: Readonly<Record<string, string>> = {},
  ) {
    // Detached, so that Ctrl-C reaches the benchmark alone and every stop takes the same path.
    this.#child = spawn(process.execPath, nodeArgs, { env: { ...process.env, ...env }, detached: true });
    this.#child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_TAIL);
    });
    // A broken pipe means an exit, which `watch` reports.
    this.#child.stdin.on('error', () => {});
    this.#exited = once(this.#child, 'exit').then(([code, signal]) => {
      running.delete(this);
      return `exited with ${signal ?? `code ${code}`}`;
    });
    running.add(this);
  }

  get pid(): number {
    return this.#child.pid as number;
  }

  get stdin(): Writable {
    return this.#child.stdin;
  }

  /** For a caller that reads it as bytes, in place of `read`. */
  get stdout(): Readable {
    return this.#child.stdout;
  }

  send(line: string): void {
    this.#child.stdin.write(`${line}\n`);
  }

  /** The next text on stdout that matches. */
  read(pattern: RegExp): Promise<string> {
    this.#lines ??= createInterface({ input: this.stdout });
    const lines = this.#lines;
    return new Promise((resolve) => {
      const onLine = (line: string): void => {
        const match = pattern.exec(line);
        if (!match) return;
        lines.off('line', onLine);
        resolve(match[0]);
      };
      lines.on('line', onLine);
    });
  }

  /** Awaits work that depends on this program. A failure, a hang or an exit rejects with its name and stderr. */
  async watch<T>(work: Promise<T>, expectedSeconds = 0, patience = PATIENCE_SECONDS): Promise<T> {
    const seconds = expectedSeconds + patience;
    let timer: NodeJS.Timeout | undefined;
    const trouble = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`not done after ${seconds} s`)), seconds * 1000);
      this.#exited.then((how) => reject(new Error(how)));
    });
    try {
      return await Promise.race([work, trouble]);
    } catch (cause) {
      throw new Error(`${this.name} failed${this.#stderr && `. Its stderr:\n${this.#stderr}`}`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }

  async stop(): Promise<void> {
    this.#child.stdin.end();
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), STOP_TIMEOUT_MS);
    await this.#exited;
    clearTimeout(timer);
  }
}
