import { accessSync, constants, readFileSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isTable, type Table } from '../../config/fields.js';
import { fileError, readText } from '../../config/file/document.js';
import { isToml, parseDocument } from '../../config/file/load.js';
import { valueAt } from '../../config/file/sections.js';
import { MoorageError } from '../../errors.js';
import { editJson } from './edit/json.js';
import type { Edit } from './edit/splice.js';
import { editToml } from './edit/toml.js';

/** A config file as it was when it was read. */
export class ClientFile {
  readonly text: string;
  readonly root: Table;
  /** The byte order mark, if the file has one. */
  private readonly mark: string;

  constructor(readonly path: string) {
    const text = readText(path, { ignoreBOM: true });
    this.mark = text.startsWith('\ufeff') ? '\ufeff' : '';
    this.text = text;
    this.root = this.parse(text.slice(this.mark.length));
  }

  entries(section: readonly string[]): Map<string, Table> {
    const table = valueAt(this.root, section);
    const all = Object.entries(isTable(table) ? table : {});
    return new Map(all.filter((pair): pair is [string, Table] => isTable(pair[1])));
  }

  /** The new text, which is parsed again to prove that it differs by the edits alone. */
  edited(edits: readonly Edit[]): string {
    this.checkWritable();
    const expected = structuredClone(this.root);
    let text = this.text.slice(this.mark.length);
    for (const edit of edits) {
      const section = valueAt(expected, edit.section) as Record<string, unknown> | undefined;
      if (section && edit.entry) section[edit.name] = structuredClone(edit.entry);
      else delete section?.[edit.name];
      text = (isToml(this.path) ? editToml : editJson)(text, edit);
      if (!section || !this.parses(text)) throw this.uneditable();
    }
    if (!isDeepStrictEqual(this.parse(text), expected)) throw this.uneditable();
    return this.mark + text;
  }

  /** Replacing a file needs only its folder's permission, so a read-only file would not stop it. */
  checkWritable(): void {
    try {
      for (const path of [this.path, dirname(realpathSync(this.path))]) accessSync(path, constants.W_OK);
    } catch {
      throw fileError(this.path, 'The file or its folder is read-only.');
    }
  }

  checkUnchanged(): void {
    if (readFileSync(this.path, 'utf8') === this.text) return;
    throw fileError(this.path, 'Another program has just changed the file. Run the command again.');
  }

  private parse(text: string): Table {
    const { value } = parseDocument(text, this.path);
    if (!isTable(value)) throw fileError(this.path, 'The file does not hold an object.');
    return structuredClone(value);
  }

  private parses(text: string): boolean {
    try {
      return Boolean(this.parse(text));
    } catch (error) {
      if (error instanceof MoorageError) return false;
      throw error;
    }
  }

  private uneditable(): MoorageError {
    return fileError(this.path, 'Its servers cannot be edited safely. Give each a table of its own.');
  }
}

/** A file that is missing or does not parse means nothing to its client either. */
export function readIfValid(path: string): ClientFile | undefined {
  try {
    return new ClientFile(path);
  } catch (error) {
    if (error instanceof MoorageError) return undefined;
    throw error;
  }
}
