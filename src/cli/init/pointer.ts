// A pointer is a client's entry that runs `moorage connect`.
import { existsSync } from 'node:fs';
import { isTable, type Table } from '../../config/fields.js';
import { flatten } from '../../config/file/entry.js';
import { stateFolder } from '../../config/home.js';
import { runsConnect } from '../../config/self.js';
import type { Launcher } from './launcher.js';

export interface Target {
  readonly config: string;
  /** Undefined for all the servers of the config. */
  readonly server?: string | undefined;
}

function argumentsOf(entry: Table): string[] {
  const { args } = flatten(entry);
  return Array.isArray(args) ? args.map(String) : [];
}

export function environmentOf(entry: Table): Table {
  const { env } = flatten(entry);
  return isTable(env) ? env : {};
}

/** Zed's older form nests these under `command`. */
export function withFields(entry: Table, fields: Table, isNested = isTable(entry.command)): Table {
  if (!isNested) return { ...entry, ...fields };
  const { command, ...rest } = fields;
  const earlier = isTable(entry.command) && entry.command;
  return { ...entry, command: { ...earlier, ...(command !== undefined && { path: command }), ...rest } };
}

export function isPointer(entry: Table): boolean {
  return runsConnect(String(flatten(entry).command), argumentsOf(entry));
}

export function namesNoConfig(entry: Table): boolean {
  return isPointer(entry) && !argumentsOf(entry).some((argument) => /^(-c|--config)/.test(argument));
}

/** After `--`, so that no server's name can pass for an option. */
function connectArguments({ config, server }: Target): string[] {
  return ['connect', '--config', config, ...(server === undefined ? [] : ['--', server])];
}

/** What the entry serves, if it is a pointer of the form that `init` writes. */
export function targetOf(entry: Table): Target | undefined {
  const args = argumentsOf(entry);
  const config = args[args.indexOf('--config') + 1];
  if (!isPointer(entry) || !config) return undefined;
  return { config, server: args.includes('--') ? args.at(-1) : undefined };
}

/** The state folder is always named, since the variables that choose it may be set in a shell alone. */
export function pointerFields(launcher: Launcher, target: Target, forwarded: Table = {}): Table {
  return {
    command: launcher.node,
    args: [launcher.script, ...connectArguments(target)],
    env: { ...forwarded, MOORAGE_HOME: stateFolder() },
  };
}

/** The pointer with this installation of Moorage in place of the one that an earlier run wrote. */
export function relaunched(entry: Table, launcher: Launcher): Table {
  const [script = '', ...rest] = argumentsOf(entry);
  const works = script === launcher.script && existsSync(String(flatten(entry).command));
  if (works || !script.endsWith('main.js')) return entry;
  return withFields(entry, { command: launcher.node, args: [launcher.script, ...rest] });
}
