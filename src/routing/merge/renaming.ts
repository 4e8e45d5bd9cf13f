import { type Bytes, decodeJson, encodeJson } from '../../message/bytes.js';
import { jsonObject, membersOf } from '../../message/edit.js';
import { mergedName } from './names.js';

export const ADDRESS_KEYS: Readonly<Record<string, string>> = {
  resources: 'uri',
  resourceTemplates: 'uriTemplate',
};

/** An entry of a list, under its merged name. */
export interface Renamed {
  readonly bytes: Bytes;
  readonly name: string;
  readonly merged: string;
  /** A resource's URI, or a template. */
  readonly address: string | undefined;
}

function textOf(value: Bytes | undefined): string | undefined {
  return value?.startsWith('"') ? (decodeJson(value) as string) : undefined;
}

function rename(kind: string, prefix: string, entry: Bytes): Renamed[] {
  const members = membersOf(entry);
  const name = textOf(members.get('name'));
  if (name === undefined) return [];
  const merged = mergedName(prefix, name);
  const address = textOf(members.get(ADDRESS_KEYS[kind] as string));
  return [{ bytes: jsonObject(members.set('name', encodeJson(merged))), name, merged, address }];
}

/** One server's latest list of each kind. One that equals the last is not renamed again. */
export class Renaming {
  private readonly lists = new Map<string, { entries: readonly Bytes[]; renamed: readonly Renamed[] }>();

  rename(kind: string, prefix: string, entries: readonly Bytes[]): readonly Renamed[] {
    const last = this.lists.get(kind);
    const isSame =
      last?.entries.length === entries.length && entries.every((entry, at) => entry === last.entries[at]);
    const renamed = isSame ? last.renamed : entries.flatMap((entry) => rename(kind, prefix, entry));
    this.lists.set(kind, { entries, renamed });
    return renamed;
  }
}
