import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { lineBatcher, readLines } from '../../bench/lines.js';
import type { Ear, Outgoing, Wire } from './wire.js';

/** A `moorage connect` process. */
export class ConnectWire implements Wire {
  readonly #write: (line: string) => void;
  readonly #closed: Promise<unknown>;

  constructor(
    readonly child: ChildProcessWithoutNullStreams,
    ear: Ear,
  ) {
    let stderr = '';
    child.stderr.on('data', (chunk) => {
      stderr = `${stderr}${chunk}`.slice(-2000);
    });
    // A broken pipe means an exit, which is reported below.
    this.#write = lineBatcher(child.stdin.on('error', () => {}));
    readLines(child.stdout, (line) => ear.hear(line.toString()));
    this.#closed = once(child, 'close').then(([code]) =>
      ear.broke(undefined, 'BROKEN', `connect exited with ${code}: ${stderr}`),
    );
  }

  send({ text }: Outgoing): void {
    this.#write(text);
  }

  setReading(isReading: boolean): void {
    this.child.stdout[isReading ? 'resume' : 'pause']();
  }

  async leave(): Promise<void> {
    this.child.stdin.end();
    await this.#closed;
  }

  vanish(): void {
    this.child.kill('SIGKILL');
    this.child.stdout.destroy();
  }
}
