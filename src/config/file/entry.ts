import { parseEnv } from 'node:util';
import { messageOf } from '../../errors.js';
import type { CommandServerConfig, ServerConfig, UrlServerConfig } from '../config.js';
import { httpUrl, isTable, serverEntry, type Table, withoutUndefined } from '../fields.js';
import { ConfigProblem, check, type KeyPath } from '../problem.js';
import { parseServer } from '../server.js';
import { expandHome, type FileContext, resolvePath } from './context.js';
import { readText } from './document.js';
import { readOAuth } from './entry-oauth.js';
import { type Entry, entrySchema } from './entry-schema.js';
import { readSettings } from './entry-settings.js';
import { refuseEntryTypos } from './typos.js';
import { Expander } from './variables.js';

const TARGET_KEYS = ['command', 'httpUrl', 'serverUrl', 'url'] as const;

/** Turns one client's entry into a valid `ServerConfig`, or undefined if it is switched off. */
export function readEntry(value: unknown, path: KeyPath, context: FileContext): ServerConfig | undefined {
  const raw = check(serverEntry, value, path);
  if (raw.disabled === true || raw.enabled === false) return undefined;
  refuseEntryTypos(raw, path);
  const entry = check(entrySchema, flatten(raw), path);
  const settings = readSettings(raw, entry, path, context);

  const type = entry.type ?? entry.transport ?? entry.transportType;
  const [key, rival] = TARGET_KEYS.filter((candidate) => entry[candidate]);
  if (type === 'unsupported') return { unavailable: 'Its transport is not one of stdio, http and sse.' };
  if (!key && ('settings' in raw || raw.source === 'extension')) {
    return { unavailable: 'It is provided by an editor extension. Give it a "command" or a "url".' };
  }
  if (key === 'command' && rival) {
    throw new ConfigProblem([...path, rival], 'does not fit a server with a "command". Remove one of them.');
  }

  const expander = new Expander(context);
  const target =
    key && (key === 'command' ? readCommand(entry, expander, context) : readUrl(entry, key, expander));
  const access = target && 'url' in target && readAccess(raw, path, expander, context);
  if (expander.obstacles.size > 0) return { unavailable: [...expander.obstacles].join(' ') };
  if (key && target && 'url' in target) check(httpUrl, target.url, [...path, key]);

  const server = { ...target, ...access, ...(type && type !== 'detect' && { type }), ...settings };
  parseServer(server, path);
  return server as ServerConfig;
}

/** Lifts Zed's `command: { path, args, env }` and a nested `transport`, and drops what serializers left null. */
export function flatten(raw: Table): Table {
  const { command, transport } = raw;
  const flat = {
    ...raw,
    ...(isTable(transport) && { transport: undefined, ...transport }),
    ...(isTable(command) && { ...command, command: command.path ?? '' }),
  };
  return Object.fromEntries(Object.entries(flat).filter(([, value]) => value !== null));
}

function readCommand(entry: Entry, expander: Expander, context: FileContext): CommandServerConfig {
  const command = expandHome(expander.text(entry.command ?? '', ['command']), context);
  const forwarded = Object.fromEntries((entry.env_vars ?? []).map((name) => [name, expander.optional(name)]));
  const env = {
    ...withoutUndefined(forwarded),
    ...(entry.envFile && readEnvFile(entry.envFile, expander, context)),
    ...expander.values(entry.env ?? {}, 'env'),
  };
  // In VS Code, null takes a variable away.
  for (const [name, value] of Object.entries(entry.env ?? {})) if (value === null) delete env[name];

  const cwd = entry.cwd ? resolvePath(expander.text(entry.cwd, ['cwd']), context) : context.project;
  return { command, args: expander.args(command, entry.args ?? [], env), env, ...(cwd && { cwd }) };
}

function readEnvFile(template: string, expander: Expander, context: FileContext): Record<string, string> {
  const file = resolvePath(expander.text(template, ['envFile']), context);
  try {
    return withoutUndefined(parseEnv(readText(file)));
  } catch (error) {
    expander.obstacles.add(`envFile ${messageOf(error)}`);
    return {};
  }
}

function readUrl(entry: Entry, key: 'httpUrl' | 'serverUrl' | 'url', expander: Expander): UrlServerConfig {
  const headers = {
    ...expander.values(entry.http_headers ?? {}, 'http_headers'),
    ...expander.values(entry.headers ?? {}, 'headers'),
  };
  const replace = (header: string, value: string): void => {
    for (const name of Object.keys(headers))
      if (name.toLowerCase() === header.toLowerCase()) delete headers[name];
    headers[header] = value;
  };
  // As in Codex, a header whose variable is unset is left out, but a token is required.
  for (const [header, name] of Object.entries(entry.env_http_headers ?? {})) {
    const value = expander.optional(name);
    if (value) replace(header, value);
  }
  const tokenName = entry.bearer_token_env_var;
  if (tokenName) replace('Authorization', `Bearer ${readToken(tokenName, expander)}`);

  const url = expander.text(entry[key] ?? '', [key]).trim();
  return { ...(key === 'httpUrl' && { type: 'http' }), url, headers };
}

/** How a URL is reached and logged in to. A value of the wrong type is left for `parseServer` to refuse. */
function readAccess(raw: Table, path: KeyPath, expander: Expander, context: FileContext): Table {
  const expand = (key: string): unknown =>
    typeof raw[key] === 'string' ? expander.text(raw[key], [key]) || undefined : (raw[key] ?? undefined);
  const caFile = expand('caFile');
  return withoutUndefined({
    proxy: expand('proxy'),
    caFile: typeof caFile === 'string' ? resolvePath(caFile, context) : caFile,
    oauth: readOAuth(raw, path, expander, context),
  });
}

/** People paste the token itself where its variable's name belongs, so only a likely name is repeated. */
function readToken(name: string, expander: Expander): string | undefined {
  if (/^[A-Z_][A-Z\d_]*$/.test(name)) return expander.required(name, ['bearer_token_env_var']);
  const token = expander.optional(name);
  if (token === undefined) {
    expander.obstacles.add('bearer_token_env_var must be the name of an environment variable that is set.');
  }
  return token;
}
