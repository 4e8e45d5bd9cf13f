import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import which from 'which';
import type { CommandTarget } from '../../config/types.js';
import { explainSpawnFailure } from './spawn-failure.js';

/** Why the command could not be started right now, found without starting it. */
export function whyNotRunnable(target: CommandTarget): string | undefined {
  const { command, cwd = '', env } = target;
  const isPath = basename(command) !== command;
  if (which.sync(isPath ? resolve(cwd, command) : command, { nothrow: true, path: env.PATH }))
    return undefined;
  return explainSpawnFailure(
    { code: isPath && existsSync(resolve(cwd, command)) ? 'EACCES' : 'ENOENT' },
    target,
  );
}
