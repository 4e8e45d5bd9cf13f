import { existsSync, readFileSync, rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import writeFile from 'write-file-atomic';
import type { Table } from '../../config/fields.js';
import { valueAt } from '../../config/file/sections.js';
import { table } from '../terminal.js';
import type { Change } from './change.js';
import { ClientFile, readIfValid } from './client-file.js';
import type { Client } from './clients.js';
import type { Edit } from './edit/splice.js';
import { environmentOf, targetOf, withFields } from './pointer.js';
import { splitEntry } from './server.js';
import { backUp, backupFolder, digestOf, type Move, newConfig, type Receipt, serversIn } from './store.js';

/** The entry with the variables that the user has given its pointer since. */
function withAddedVariables(entry: Table, pointer: Table, written: readonly string[]): Table {
  const added = Object.entries(environmentOf(pointer)).filter(([name]) => !written.includes(name));
  if (added.length === 0 || entry.command === undefined) return entry;
  return withFields(entry, { env: { ...environmentOf(entry), ...Object.fromEntries(added) } });
}

/** The old entry, with whatever the user or the client has set on its pointer since. */
function restored({ original, variables }: Move, pointer: Table = {}): Table {
  if (variables) {
    const entry = { ...splitEntry(original).moving, ...splitEntry(pointer).remaining };
    return withAddedVariables(entry, pointer, variables);
  }
  const { disabled, enabled } = pointer;
  const switches = { ...(disabled === true && { disabled }), ...(enabled === false && { enabled }) };
  return withAddedVariables({ ...original, ...switches }, pointer, ['MOORAGE_HOME']);
}

function pointersTo(file: ClientFile, { section, config, server, variables }: Move): [string, Table][] {
  const target = { config, server: variables && server };
  return [...file.entries(section)].filter(([, entry]) => isDeepStrictEqual(targetOf(entry), target));
}

/** What the user has done to an entry since `init` wins over what it was before. */
function planMove(file: ClientFile, move: Move): [outcome: string, edits: Edit[]] {
  const { section, name } = move;
  const pointers = pointersTo(file, move);
  if (move.variables) {
    const edits = pointers.map(([name, pointer]) => ({ section, name, entry: restored(move, pointer) }));
    return [edits.length > 0 ? 'comes back' : 'stays as it is: its entry was replaced or removed', edits];
  }
  if (file.entries(section).has(name)) return ['stays as it is: the file has a newer entry of this name', []];
  if (!valueAt(file.root, section)) return ['stays out: the list of servers was removed', []];
  return ['comes back', [{ section, name, entry: restored(move, pointers[0]?.[1]) }]];
}

function editsFor(file: ClientFile, moves: readonly Move[]): Edit[] {
  const merged = new Map(moves.filter((move) => !move.variables).map((move) => [move.config, move]));
  const removals = [...merged.values()].flatMap((move) =>
    pointersTo(file, move).map(([name]) => ({ section: move.section, name, entry: undefined })),
  );
  return [...moves.toReversed().flatMap((move) => planMove(file, move)[1]), ...removals];
}

/** The file's old text, to the byte, if nothing but `init` has changed it. */
function originalText(file: ClientFile, { untouched }: Receipt): string | undefined {
  if (untouched?.digest !== digestOf(file.text) || !existsSync(untouched.backup)) return undefined;
  file.checkWritable();
  return readFileSync(untouched.backup, 'utf8');
}

/** Gives one client its servers back. A config of Moorage's that the user has edited is not thrown away. */
export function undo(client: Client, receipt: Receipt, receiptFile: string): Change {
  const { moves } = receipt;
  const file = existsSync(receipt.file) ? new ClientFile(receipt.file) : undefined;
  const text = file && (originalText(file, receipt) ?? file.edited(editsFor(file, moves)));
  const lines = file
    ? table(moves.map((move) => [move.name, planMove(file, move)[0]]))
    : ['The file is gone, and is not made again.'];

  const configs = [...new Set(moves.map(({ config }) => config))].filter((config) => existsSync(config));
  const edited = configs.filter(
    (config) => !isDeepStrictEqual(readIfValid(config)?.root, newConfig(client, serversIn(config, moves))),
  );
  const apply = (): void => {
    if (file && text !== undefined && text !== file.text) {
      backUp(file);
      file.checkUnchanged();
      writeFile.sync(file.path, text);
    }
    for (const config of edited) backUp({ path: config, text: readFileSync(config, 'utf8') });
    for (const path of [...configs, receiptFile]) rmSync(path);
  };
  const warnings = edited.map(
    (config) => `Warning: your edits to ${config} do not carry over. It goes to ${backupFolder()}.`,
  );
  return { lines: [...lines, ...warnings], apply };
}
