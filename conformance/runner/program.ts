import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { builtFile, projectFile } from './paths.js';

const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 10_000;
const OUTPUT_TAIL = 4000;
const MCP_URL = /http:\/\/127\.0\.0\.1:\d+\/mcp\S*(?=\s)/;

export interface ProgramOptions {
  readonly node?: string;
  readonly env?: Readonly<Record<string, string>>;
}

const running = new Set<Program>();

/** Stops every program, also one that starts meanwhile. */
export async function stopAll(): Promise<void> {
  while (running.size > 0) await Promise.all([...running].map((program) => program.stop()));
}

/** A Node process with a group of its own, which ends when its stdin closes and so cannot outlive the runner. */
export class Program {
  /** Its exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  readonly #child: ChildProcessWithoutNullStreams;
  #output = '';

  constructor(
    readonly name: string,
    args: readonly string[],
    { node = process.execPath, env }: ProgramOptions = {},
  ) {
    this.#child = spawn(node, ['--import', builtFile('runner/preload.js'), ...args], {
      cwd: projectFile('.'),
      env: { ...process.env, ...env },
      detached: true,
    });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        this.#output = (this.#output + text).slice(-OUTPUT_TAIL);
      });
    }
    running.add(this);
    this.exited = new Promise((resolve) => this.#child.once('close', resolve));
    void this.exited.then(() => running.delete(this));
  }

  /** The end of its stdout and stderr. */
  get output(): string {
    return this.#output.trim();
  }

  /** The first MCP endpoint that it prints. */
  url(): Promise<string> {
    return new Promise((resolve, reject) => {
      const fail = (): void => reject(new Error(`${this.name} did not start:\n${this.output}`));
      setTimeout(fail, START_TIMEOUT_MS).unref();
      void this.exited.then(fail);
      this.#child.stdout.on('data', () => {
        const match = MCP_URL.exec(this.#output);
        if (match) resolve(match[0]);
      });
    });
  }

  async stop(): Promise<void> {
    this.#child.stdin.destroy();
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), STOP_TIMEOUT_MS);
    await this.exited;
    clearTimeout(timer);
  }
}
