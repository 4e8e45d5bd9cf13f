import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isTable, type Table } from '../../config/fields.js';
import { flatten, readEntry } from '../../config/file/entry.js';
import { isCommentKey } from '../../config/file/typos.js';
import { ConfigProblem } from '../../config/problem.js';
import { SETTING_KEYS } from '../../config/settings.js';
import type { Client } from './clients.js';
import { Translator } from './variables.js';

/** What says how to reach a server. `cwd`, `envFile` and `env_vars` act on `connect`, which passes them on. */
const TARGET_KEYS = ['command', 'args', 'env', 'url', 'serverUrl', 'httpUrl', 'headers', 'http_headers'];
const MOVING_KEYS = [...TARGET_KEYS, ...SETTING_KEYS];

/** Keys that change nothing about a server that is switched on. */
const IDLE_KEYS = ['type', 'enabled', 'source', 'description', 'gallery', 'version'];

/** Keys under which the client does more than start a process. */
const HOSTING_KEYS = ['sandboxEnabled', 'sandbox', 'dev', 'remote', 'experimental_environment'];

export interface Movable {
  /** The entry for Moorage's config. */
  readonly imported: Table;
  readonly forwarded: Table;
  readonly isRemote: boolean;
  /** Why it needs an entry of its own in the client. */
  readonly tie: string | undefined;
}

function isSet(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

/** The keys of an entry that move to Moorage, and those that remain the client's business. */
export function splitEntry(entry: Table): { moving: Table; remaining: Table } {
  const part = (moves: boolean): Table =>
    Object.fromEntries(Object.entries(entry).filter(([key]) => MOVING_KEYS.includes(key) === moves));
  return { moving: part(true), remaining: part(false) };
}

function reasonToStay(entry: Table, client: Client): string | undefined {
  const { command, url, serverUrl, httpUrl, headers, http_headers, bearer_token_env_var } = entry;
  if (entry.disabled === true || entry.enabled === false) return 'it is switched off';
  const hosting = HOSTING_KEYS.find((key) => isSet(entry[key]));
  if (hosting) return `only ${client.title} can honour its "${hosting}"`;
  if (typeof command === 'string') {
    const isLine = /\s/.test(command) && !command.includes('$') && !existsSync(command);
    return isLine ? 'its "command" is a whole command line' : undefined;
  }
  if (!(url || serverUrl || httpUrl)) return 'it has no command or URL of its own';
  const names = [headers, http_headers].filter(isTable).flatMap(Object.keys);
  const hasToken = bearer_token_env_var || names.some((name) => name.toLowerCase() === 'authorization');
  return hasToken ? undefined : `${client.title} may hold its login`;
}

function readingProblem(name: string, imported: Table): string | undefined {
  const home = homedir();
  const context = {
    env: process.env,
    home,
    project: undefined,
    workspace: home,
    dialect: 'moorage' as const,
  };
  try {
    const server = readEntry(imported, [name], context);
    return server && 'unavailable' in server ? server.unavailable : undefined;
  } catch (error) {
    if (error instanceof ConfigProblem) return error.message;
    throw error;
  }
}

/** How one entry of a client moves to Moorage, or the reason why it stays. */
export function assess(name: string, raw: Table, client: Client): Movable | string {
  const entry = isTable(raw.command) ? flatten(raw) : raw;
  const reason = reasonToStay(entry, client);
  if (reason) return reason;

  const isRemote = entry.command === undefined;
  const translator = new Translator(client);
  const moving = Object.entries(splitEntry(entry).moving).map(([key, value]) => [
    key,
    TARGET_KEYS.includes(key) ? translator.value(value, key) : value,
  ]);
  // `connect` gets the environment that the server would have got, so inheriting it changes nothing.
  const extra = isRemote ? entry.type !== undefined && { type: entry.type } : { inheritEnv: true };
  const imported = { ...Object.fromEntries(moving), ...extra };
  const obstacle = translator.obstacle ?? readingProblem(name, imported);
  if (obstacle) return obstacle;

  const { forwarded } = translator;
  const [key] =
    Object.entries(splitEntry(raw).remaining).find(
      ([key, value]) => !IDLE_KEYS.includes(key) && !isCommentKey(key) && isChoice(key, value),
    ) ?? [];
  const forwarding = isSet(forwarded) ? `${client.title} fills in its variables` : undefined;
  return { imported, forwarded, isRemote, tie: key ? `${client.title} applies its "${key}"` : forwarding };
}

/** An empty value is the default, except where it allows nothing. */
function isChoice(key: string, value: unknown): boolean {
  return isSet(value) || key === 'enabled_tools';
}
