import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A file of the compiled benchmark. */
export const benchFile = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const projectFile = (path: string): string => benchFile(`../../${path}`);

const scratchFolders: string[] = [];

process.once('exit', () => {
  for (const folder of scratchFolders) rmSync(folder, { recursive: true, force: true });
});

/** A new folder that is removed when this process exits. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'moorage-bench-'));
  scratchFolders.push(folder);
  return folder;
}
