import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { projectFile } from '../system/paths.js';

const folder = projectFile('bench/peers');

function modifiedAt(path: string): number {
  return existsSync(join(folder, path)) ? statSync(join(folder, path)).mtimeMs : 0;
}

/** A file of a peer's package. Installs the peers first if they are missing or older than their lockfile. */
export function peerFile(path: string): string {
  if (modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')) {
    console.error('Installing the peers in bench/peers');
    execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: folder });
  }
  return join(folder, 'node_modules', path);
}
