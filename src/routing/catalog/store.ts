import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { toBytes, toText } from '../../message/bytes.js';
import { readMessage } from '../../message/read.js';
import type { Entry } from './entry.js';

const FORMAT = 1;
const MAX_FILES = 500;
const MAX_FOLDER_BYTES = 64 * 1024 * 1024;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** Entries, and drafts that a crash left behind. Nothing else in the folder is ever removed. */
const OWN_FILE = /^[0-9a-f]{64}\.json(\.[0-9a-f-]{36})?$/;

const fileSchema = z.object({
  format: z.literal(FORMAT),
  filledAt: z.number(),
  stamp: z.string(),
  lacksModern: z.boolean(),
  /** As text, so that no number or unknown field passes through a parser. */
  answers: z.record(z.string(), z.string()),
});

/** Catalog entries on disk, one file for each key. Several daemons may share a folder. */
export class CatalogStore {
  constructor(private readonly folder: string) {}

  /** A file that is missing, damaged or of another format is a miss. */
  read(key: string): Entry | undefined {
    try {
      const path = this.pathOf(key);
      if (statSync(path).size > MAX_FILE_BYTES) return undefined;
      const { filledAt, stamp, lacksModern, ...file } = fileSchema.parse(
        JSON.parse(readFileSync(path, 'utf8')),
      );
      const answers = new Map(
        Object.entries(file.answers).map(([method, text]) => [method, readMessage(toBytes(text), false)]),
      );
      if (![...answers.values()].every((answer) => answer.isResponse && answer.id)) return undefined;
      return { filledAt, stamp, lacksModern, answers };
    } catch {
      return undefined;
    }
  }

  /** Throws if the folder cannot be written. */
  write(key: string, entry: Entry): void {
    const answers = Object.fromEntries(
      [...entry.answers].map(([method, { bytes }]) => [method, toText(bytes)]),
    );
    const path = this.pathOf(key);
    const draft = `${path}.${randomUUID()}`;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify({ format: FORMAT, ...entry, answers }), { mode: 0o600 });
    renameSync(draft, path);
    this.prune();
  }

  /** Throws if the folder cannot be written. */
  remove(key: string): void {
    rmSync(this.pathOf(key), { force: true });
  }

  private pathOf(key: string): string {
    return join(this.folder, `${key}.json`);
  }

  /** The entries that were filled longest ago go first. */
  private prune(): void {
    const files = readdirSync(this.folder)
      .filter((name) => OWN_FILE.test(name))
      .flatMap((name) => {
        const path = join(this.folder, name);
        const stats = statSync(path, { throwIfNoEntry: false });
        return stats ? { path, size: stats.size, time: stats.mtimeMs } : [];
      })
      .sort((a, b) => b.time - a.time);
    let bytes = 0;
    for (const [index, { path, size }] of files.entries()) {
      bytes += size;
      if (index >= MAX_FILES || bytes > MAX_FOLDER_BYTES) rmSync(path, { force: true });
    }
  }
}
