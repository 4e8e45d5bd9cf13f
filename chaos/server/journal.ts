import { closeSync, openSync, readdirSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { now } from '../time.js';
import type { Act } from './script.js';

/** A server's own record of a call. It is written before the call has any effect, so no crash can hide it. */
export interface Run {
  readonly n: number;
  readonly act: Act;
  readonly at: number;
  /** The process or remote session. */
  readonly peer: string;
  /** The tenant of the first call that the peer ran. */
  readonly firstTenant: string;
}

/** Each minute has its own file, so that those that have been read can go. */
const minute = (): number => Math.floor(now() / 60_000);

export class JournalWriter {
  #file: { minute: number; fd: number } | undefined;

  constructor(readonly folder: string) {}

  write(run: Run): void {
    if (this.#file?.minute !== minute()) {
      if (this.#file) closeSync(this.#file.fd);
      this.#file = { minute: minute(), fd: openSync(join(this.folder, `${minute()}`), 'a') };
    }
    writeSync(this.#file.fd, `${JSON.stringify(run)}\n`);
  }
}

export class JournalReader {
  readonly #offsets = new Map<string, number>();
  readonly #buffer = Buffer.alloc(1 << 20);

  constructor(readonly folder: string) {}

  /** Every record written since the last reading. */
  *read(): Generator<Run> {
    for (const name of readdirSync(this.folder)) {
      const path = join(this.folder, name);
      const fd = openSync(path, 'r');
      for (;;) {
        const offset = this.#offsets.get(name) ?? 0;
        const text = this.#buffer.toString('latin1', 0, readSync(fd, this.#buffer, { position: offset }));
        const end = text.lastIndexOf('\n');
        if (end === -1) break;
        this.#offsets.set(name, offset + end + 1);
        for (const line of text.slice(0, end).split('\n')) yield JSON.parse(line);
      }
      closeSync(fd);
      if (Number(name) < minute() - 1) {
        unlinkSync(path);
        this.#offsets.delete(name);
      }
    }
  }
}
