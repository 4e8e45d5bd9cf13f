import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '../types.js';

/** What the entries of one file are read against. */
export interface FileContext {
  readonly env: Environment;
  readonly home: string;
  /** The project that the file belongs to, if its place shows one. Its servers start there. */
  readonly project: string | undefined;
  /** `${workspaceFolder}`, and the base of relative paths: the project, else the current folder. */
  readonly workspace: string;
  /** Gemini CLI alone expands `$NAME` in the middle of text, and Moorage's own files never do. */
  readonly dialect: 'gemini' | 'moorage' | 'other';
}

const CLIENT_FOLDERS = new Set(['.vscode', '.cursor', '.gemini', '.codex', '.zed', '.roo']);

export function locate(file: string, cwd: string, env: Environment): Omit<FileContext, 'dialect'> {
  const home = homedir();
  const folder = dirname(file);
  let project: string | undefined;
  if (basename(file) === '.mcp.json') project = folder;
  if (CLIENT_FOLDERS.has(basename(folder))) project = dirname(folder);
  // In the home folder the same names hold a user's settings for every project.
  if (project === home) project = undefined;
  return { env, home, project, workspace: project ?? cwd };
}

export function expandHome(path: string, context: FileContext): string {
  return /^~(?:$|[/\\])/.test(path) ? join(context.home, path.slice(1)) : path;
}

export function resolvePath(path: string, context: FileContext): string {
  return resolve(context.workspace, expandHome(path, context));
}
