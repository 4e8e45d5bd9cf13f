import { basename, dirname, extname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Config, MoorageConfig, ServerConfig } from '../config.js';
import { isTable, table, withoutUndefined } from '../fields.js';
import { unusedName } from '../names.js';
import { ConfigProblem, check } from '../problem.js';
import { moorageSchema } from '../settings.js';
import { checkTeam } from '../team-schema.js';
import type { Environment } from '../types.js';
import { type FileContext, locate, resolvePath } from './context.js';
import { type Document, fileError, readText } from './document.js';
import { readEntry } from './entry.js';
import { readOwnFormat } from './format.js';
import { parseJson } from './json.js';
import { type ListedEntry, listEntries } from './sections.js';
import { parseToml } from './toml.js';
import { refuseTopLevelTypos } from './typos.js';

export interface LoadOptions {
  /** Where variables are looked up. Default: `process.env`. */
  readonly env?: Environment;
  /** The folder that stands for the current one. Default: `process.cwd()`. */
  readonly cwd?: string;
  /** Hears of each config file before it is read, for whoever wants to watch them. */
  readonly onFile?: ((file: string) => void) | undefined;
}

const JSON_EXAMPLE = '{ "mcpServers": { "NAME": { "command": "PROGRAM", "args": [] } } }';
const TOML_EXAMPLE = 'a table [mcp_servers.NAME] with command = "PROGRAM"';

export function isToml(file: string): boolean {
  return extname(file).toLowerCase() === '.toml';
}

export function parseDocument(text: string, file: string): Document {
  return isToml(file) ? parseToml(text, file) : parseJson(text, file);
}

/**
 * Reads the config file of any common MCP client, and expands its variables.
 * An entry that cannot run comes back as `{ unavailable: reason }`, and a disabled one is left out.
 * Throws `CONFIG_INVALID`, naming the file, the line and the key.
 */
export function loadConfig(path: string, options: LoadOptions = {}): Config {
  const cwd = resolve(options.cwd ?? '.');
  const file = resolve(cwd, path);
  const env = options.env ?? process.env;
  options.onFile?.(file);
  const { include, ...config } = readFile(file, cwd, env);
  const servers = new Map(Object.entries(config.mcpServers));
  for (const other of include.map((name) => resolve(dirname(file), name))) {
    options.onFile?.(other);
    const included = readFile(other, cwd, env);
    if (included.include.length > 0) throw fileError(other, 'An included file cannot include others.');
    for (const [name, server] of Object.entries(included.mcpServers)) {
      const isAnother = (taken: string): boolean =>
        servers.has(taken) && !isDeepStrictEqual(servers.get(taken), server);
      servers.set(unusedName(name, isAnother), server);
    }
  }
  return { ...config, mcpServers: Object.fromEntries(servers) };
}

function readFile(file: string, cwd: string, env: Environment): Config & { include: readonly string[] } {
  const advice = `Add a server, as in ${isToml(file) ? TOML_EXAMPLE : JSON_EXAMPLE}.`;

  const text = readText(file);
  if (text.trim() === '') throw fileError(file, `The file is empty. ${advice}`);
  const document = parseDocument(text, file);

  try {
    const root = check(table(`an object, such as ${JSON_EXAMPLE}`), document.value, []);
    const own = readOwnFormat(root);
    refuseTopLevelTypos(root);
    checkTeam(withoutUndefined(check(moorageSchema.optional(), root.moorage, ['moorage']) ?? {}));
    const entries = listEntries(root, cwd);
    if (entries.length === 0 && !own) throw fileError(file, `The file has no servers. ${advice}`);

    const dialect = own ? 'moorage' : dialectOf(file, entries);
    const context: FileContext = { ...locate(file, cwd, env), dialect };
    const servers = entries.flatMap(({ name, value, path, isWanted }): [string, ServerConfig][] => {
      const server = isWanted && readEntry(value, path, context);
      if (!server) return [];
      return [[name, 'url' in server ? { ...server, configFile: file } : server]];
    });
    const moorage = structuredClone(root.moorage) as MoorageConfig | undefined;
    return {
      mcpServers: Object.fromEntries(servers),
      ...(moorage && { moorage: withFullPaths(moorage, context) }),
      include: own?.include ?? [],
    };
  } catch (error) {
    if (!(error instanceof ConfigProblem)) throw error;
    throw fileError(`${file}:${document.lineOf(error.path)}`, error.message);
  }
}

function withFullPaths(moorage: MoorageConfig, context: FileContext): MoorageConfig {
  const { tls, oidc, auditLog } = moorage;
  const full = (path: string): string => resolvePath(path, context);
  return {
    ...moorage,
    ...(tls && { tls: { certFile: full(tls.certFile), keyFile: full(tls.keyFile) } }),
    ...(auditLog && auditLog !== 'stdout' && { auditLog: full(auditLog) }),
    ...(oidc?.caFile && { oidc: { ...oidc, caFile: full(oidc.caFile) } }),
  };
}

/** Gemini CLI shares its top key with other clients, so its folder or its own keys give it away. */
function dialectOf(file: string, entries: readonly ListedEntry[]): 'gemini' | 'other' {
  const hasItsKeys = entries.some(({ value }) => isTable(value) && ('httpUrl' in value || 'trust' in value));
  return hasItsKeys || basename(dirname(file)) === '.gemini' ? 'gemini' : 'other';
}
