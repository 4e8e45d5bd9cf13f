import { isTable, serverTable, type Table } from '../fields.js';
import { ConfigProblem, check, formatPath, type KeyPath } from '../problem.js';
import { closestKey, didYouMean } from '../spelling.js';
import { isCommentKey } from './typos.js';

export interface ListedEntry {
  readonly name: string;
  readonly value: unknown;
  readonly path: KeyPath;
  /** False when a list elsewhere in the file switches the entry off. */
  readonly isWanted: boolean;
}

export const SECTION_KEYS = ['mcpServers', 'servers', 'mcp_servers', 'context_servers', 'mcp.servers'];

/** Every server entry of a file, whichever client's key holds it. */
export function listEntries(root: Table, cwd: string): ListedEntry[] {
  // `~/.claude.json` keeps a section for each project, by its path with forward slashes.
  const project = ['projects', process.platform === 'win32' ? cwd.replaceAll('\\', '/') : cwd];
  const names = (...path: KeyPath): unknown[] | undefined => {
    const list = valueAt(root, path);
    return Array.isArray(list) ? list : undefined;
  };
  const allowed = names('mcp', 'allowed');
  const excluded = [...(names('mcp', 'excluded') ?? []), ...(names(...project, 'disabledMcpServers') ?? [])];

  const entriesOf = (section: KeyPath): ListedEntry[] =>
    Object.entries(check(serverTable, valueAt(root, section) ?? {}, section))
      .filter(([name, value]) => !(typeof value === 'string' && isCommentKey(name)))
      .map(([name, value]) => {
        const isWanted = (allowed?.includes(name) ?? true) && !excluded.includes(name);
        return { name, value, path: [...section, name], isWanted };
      });

  const entries = new Map<string, ListedEntry>();
  for (const entry of [...SECTION_KEYS.map((key) => [key]), ['mcp', 'servers']].flatMap(entriesOf)) {
    const first = entries.get(entry.name);
    if (first) {
      throw new ConfigProblem(
        entry.path,
        `is already defined as ${formatPath(first.path)}. Rename or remove one.`,
      );
    }
    entries.set(entry.name, entry);
  }
  for (const entry of entriesOf([...project, 'mcpServers'])) entries.set(entry.name, entry);

  if (entries.size === 0) refuseMisspeltSection(root);
  return [...entries.values()];
}

function refuseMisspeltSection(root: Table): void {
  for (const key of Object.keys(root)) {
    const meant = SECTION_KEYS.includes(key) ? undefined : closestKey(key, SECTION_KEYS);
    if (meant) throw new ConfigProblem([key], didYouMean(meant));
  }
}

export function valueAt(root: Table, path: KeyPath): unknown {
  return path.reduce<unknown>((value, key) => (isTable(value) ? value[key] : undefined), root);
}
