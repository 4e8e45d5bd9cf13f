import { basename, dirname, extname, resolve } from 'node:path';
import type { Config, MoorageConfig, ServerConfig } from '../config.js';
import { isTable, table } from '../fields.js';
import { ConfigProblem, check } from '../problem.js';
import { moorageSchema } from '../settings.js';
import { type Environment, locate } from './context.js';
import { fileError, readText } from './document.js';
import { readEntry } from './entry.js';
import { parseJson } from './json.js';
import { type ListedEntry, listEntries } from './sections.js';
import { parseToml } from './toml.js';
import { refuseTopLevelTypos } from './typos.js';

export interface LoadOptions {
  /** Where variables are looked up. Default: `process.env`. */
  readonly env?: Environment;
  /** The folder that stands for the current one. Default: `process.cwd()`. */
  readonly cwd?: string;
}

const JSON_EXAMPLE = '{ "mcpServers": { "NAME": { "command": "PROGRAM", "args": [] } } }';
const TOML_EXAMPLE = 'a table [mcp_servers.NAME] with command = "PROGRAM"';

/**
 * Reads the config file of any common MCP client, and expands its variables.
 * An entry that cannot run comes back as `{ unavailable: reason }`, and a disabled one is left out.
 * Throws `CONFIG_INVALID`, naming the file, the line and the key.
 */
export function loadConfig(path: string, options: LoadOptions = {}): Config {
  const cwd = resolve(options.cwd ?? '.');
  const file = resolve(cwd, path);
  const isToml = extname(file).toLowerCase() === '.toml';
  const advice = `Add a server, as in ${isToml ? TOML_EXAMPLE : JSON_EXAMPLE}.`;

  const text = readText(file);
  if (text.trim() === '') throw fileError(file, `The file is empty. ${advice}`);
  const document = isToml ? parseToml(text, file) : parseJson(text, file);

  try {
    const root = check(table(`an object, such as ${JSON_EXAMPLE}`), document.value, []);
    refuseTopLevelTypos(root);
    check(moorageSchema.optional(), root.moorage, ['moorage']);
    const entries = listEntries(root, cwd);
    if (entries.length === 0) throw fileError(file, `The file has no servers. ${advice}`);

    const context = { ...locate(file, cwd, options.env ?? process.env), isGemini: isGemini(file, entries) };
    const servers = entries.flatMap(({ name, value, path, isWanted }): [string, ServerConfig][] => {
      const server = isWanted && readEntry(value, path, context);
      if (!server) return [];
      return [[name, 'url' in server ? { ...server, configFile: file } : server]];
    });
    const moorage = structuredClone(root.moorage) as MoorageConfig | undefined;
    return { mcpServers: Object.fromEntries(servers), ...(moorage && { moorage }) };
  } catch (error) {
    if (!(error instanceof ConfigProblem)) throw error;
    throw fileError(`${file}:${document.lineOf(error.path)}`, error.message);
  }
}

/** Gemini CLI shares its top key with other clients, so its folder or its own keys give it away. */
function isGemini(file: string, entries: readonly ListedEntry[]): boolean {
  if (basename(dirname(file)) === '.gemini') return true;
  return entries.some(({ value }) => isTable(value) && ('httpUrl' in value || 'trust' in value));
}
