import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

/** The state folder: `MOORAGE_HOME`, else the platform's usual place for a program's data. */
export function stateFolder(): string {
  return resolve(process.env.MOORAGE_HOME || envPaths('moorage', { suffix: '' }).data);
}

/** The config that `moorage init` writes, which `serve` and `connect` use when they are given none. */
export function ownConfigPath(): string {
  return join(stateFolder(), 'config.json');
}

export function existingOwnConfig(): string | undefined {
  return existsSync(ownConfigPath()) ? ownConfigPath() : undefined;
}
