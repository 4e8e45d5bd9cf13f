import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A file of the compiled benchmark. */
export const benchFile = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const projectFile = (path: string): string => benchFile(`../../${path}`);

/** A new folder that is removed when this process exits. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'moorage-bench-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
