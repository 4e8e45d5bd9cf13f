import { lstatSync, mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MoorageError } from '../errors.js';
import { stateFolder } from './home.js';

/** The longest socket path that every system takes. Some cut a longer one short without a word. */
const MAX_PATH_BYTES = 100;

/** Anyone may write to the temporary folder, so a folder there counts only if it is ours alone. */
function privateTemporaryFolder(): string {
  const folder = join(tmpdir(), `moorage-${process.getuid?.()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0) return folder;
  throw new MoorageError(
    'CONFIG_INVALID',
    `Others can use ${folder}. Remove it, or set MOORAGE_HOME to a shorter path`,
  );
}

/** Where this user's daemon takes `connect` processes, and the other commands' requests. Only the user can open them. */
export function socketPath(name: 'connect' | 'api'): string {
  const path = join(stateFolder(), `${name}.sock`);
  const isWindows = process.platform === 'win32';
  if (!isWindows && Buffer.byteLength(path) <= MAX_PATH_BYTES) return path;
  // Loaded late: `connect` comes this way, and has to stay light.
  const digest = process.getBuiltinModule('node:crypto').hash('sha256', path).slice(0, 16);
  return isWindows ? `\\\\.\\pipe\\moorage-${digest}` : join(privateTemporaryFolder(), `${digest}.sock`);
}
