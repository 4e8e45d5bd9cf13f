import { existsSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { FORMAT_KEY, FORMAT_VERSION } from '../../config/file/format.js';
import { ownConfigPath, stateFolder } from '../../config/home.js';
import { ClientFile, readIfValid } from './client-file.js';
import { knownClients } from './clients.js';
import { namesNoConfig } from './pointer.js';
import { readReceipt, receiptPaths, writeJson, writePrivate } from './store.js';

/** Such a client is served whatever the default config holds, so making one would change its servers. */
function someClientUsesDefault(): boolean {
  return knownClients().some(({ userFiles, section }) =>
    userFiles.some((path) => [...(readIfValid(path)?.entries([section]).values() ?? [])].some(namesNoConfig)),
  );
}

/** Has the default config, which `serve` and `call` use, include every server that belongs to no project. */
export function updateOwnConfig(): void {
  const path = ownConfigPath();
  const receipts = knownClients().flatMap(({ id }) => receiptPaths(id).map(readReceipt));
  const moves = receipts.flatMap(({ isProject, moves }) => (isProject ? [] : moves));
  const configs = moves.filter(({ section }) => section.length === 1).map(({ config }) => config);
  const include = [...new Set(configs)].map((config) => relative(stateFolder(), config));

  if (!existsSync(path)) {
    if (include.length > 0 && !someClientUsesDefault())
      writeJson(path, { [FORMAT_KEY]: FORMAT_VERSION, include });
    return;
  }
  const file = new ClientFile(path);
  const { [FORMAT_KEY]: format, include: earlier, ...additions } = file.root;
  if (format !== FORMAT_VERSION || !Array.isArray(earlier)) return;
  const usersOwn = earlier.filter((name) => !/^clients[\\/]/.test(String(name)));
  const entry = [...usersOwn, ...include];
  if (entry.length === 0 && Object.keys(additions).length === 0) rmSync(path);
  else writePrivate(path, file.edited([{ section: [], name: 'include', entry }]));
}
