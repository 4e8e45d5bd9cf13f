import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

function usualFolder(): string {
  const { env, platform } = process;
  if (platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'moorage');
  if (platform === 'win32')
    return join(env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'moorage', 'Data');
  return join(env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'moorage');
}

/** The state folder: `MOORAGE_HOME`, else the platform's usual place for a program's data. */
export function stateFolder(): string {
  return resolve(process.env.MOORAGE_HOME || usualFolder());
}

/** The config that `moorage init` writes, which `serve` and `connect` use when they are given none. */
export function ownConfigPath(): string {
  return join(stateFolder(), 'config.json');
}

export function existingOwnConfig(): string | undefined {
  return existsSync(ownConfigPath()) ? ownConfigPath() : undefined;
}
