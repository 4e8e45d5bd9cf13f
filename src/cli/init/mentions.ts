import { resolve } from 'node:path';
import { isTable, type Table } from '../../config/fields.js';
import { readIfValid } from './client-file.js';
import type { Client } from './clients.js';

function* wordsIn(value: unknown): Generator<string> {
  if (typeof value === 'string') yield value.toLowerCase();
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    yield key.toLowerCase();
    yield* wordsIn(item);
  }
}

/**
 * Whether anything but its own entry names one of the user's servers: a permission, an off switch, or a
 * project's server that replaces it. Under another name the server would escape all of those.
 */
export function mentionsIn(root: Table, client: Client): (name: string) => boolean {
  const projects = [process.cwd(), ...(isTable(root.projects) ? Object.keys(root.projects) : [])];
  const names = [...(client.ruleFiles ?? []), ...(client.projectFile ? [client.projectFile] : [])];
  const files = new Set(projects.flatMap((project) => names.map((name) => resolve(project, name))));
  const others = [...files]
    .filter((file) => !client.userFiles.includes(file))
    .map((file) => readIfValid(file)?.root);
  const words = [...new Set(wordsIn([{ ...root, [client.section]: null }, ...others]))];

  return (given) => {
    const name = given.toLowerCase();
    const inToolName = [`mcp__${name.replace(/[^\w-]/g, '_')}`, `mcp:${name}:`, `mcp_${name}_`];
    return words.some(
      (word) =>
        word === name || word.startsWith(`${name}__`) || inToolName.some((part) => word.includes(part)),
    );
  };
}
