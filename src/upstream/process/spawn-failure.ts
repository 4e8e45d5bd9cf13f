import { existsSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { CommandTarget } from '../../config/types.js';
import { messageOf } from '../../errors.js';

/** Why a command could not be started, and what to do about it. */
export function explainSpawnFailure(error: unknown, { command, cwd }: CommandTarget): string {
  const { code } = error as NodeJS.ErrnoException;
  const name = JSON.stringify(command);
  // The system reports a bad working directory with the same codes as a bad command.
  if (cwd && !isDirectory(cwd)) {
    return `The working directory ${JSON.stringify(cwd)} does not exist or is not a directory. Create it, or correct "cwd".`;
  }
  switch (code) {
    case 'ENOENT':
    case 'ENOTDIR':
      return explainMissing(command, cwd);
    case 'EACCES':
    case 'EPERM':
      return `The command ${name} is not executable (${code}). Check its permissions (chmod +x), or put its interpreter in "command" and the file in "args".`;
    case 'EMFILE':
    case 'ENFILE':
      return `Too many files are open to start ${name} (${code}). Raise the limit (ulimit -n), or lower "maxConnections".`;
    case 'EAGAIN':
    case 'ENOMEM':
      return `The system has no room for another process to run ${name} (${code}). Free memory, raise the process limit (ulimit -u), or lower "maxConnections".`;
    case 'E2BIG':
      return `The arguments and environment of ${name} are too large (E2BIG). Pass large values in a file.`;
    case 'ERR_INVALID_ARG_VALUE':
      // Node's own message quotes the value, which may be a secret.
      return `The command ${name} is empty, or it has a NUL character in "command", "args", "env" or "cwd". Correct that entry.`;
    default:
      return `The command ${name} could not be started: ${messageOf(error)}`;
  }
}

function explainMissing(command: string, cwd: string | undefined): string {
  const name = JSON.stringify(command);
  const hint = /\s/.test(command) ? ' Arguments belong in "args", not in "command".' : '';
  if (basename(command) === command) {
    return `The command ${name} was not found on PATH. Install it, or give its full path in "command".${hint}`;
  }
  return existsSync(resolve(cwd ?? '', command))
    ? `The interpreter that ${name} asks for was not found. Install it, or correct the file's "#!" line.`
    : `The command ${name} was not found. Correct the path in "command".${hint}`;
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
