import { type Bytes, encodeJson } from '../../message/bytes.js';
import { setMembers } from '../../message/edit.js';
import { aliasOf, mayBeShortened } from './names.js';
import { ADDRESS_KEYS, type Renamed } from './renaming.js';

/** One server's part of a merged list. */
export interface Listing {
  readonly prefix: string;
  readonly entries: readonly Renamed[];
}

/** Whether the template's fixed parts all stand in the URI, in order. */
function fits(template: string, uri: string): boolean {
  const [first = '', ...rest] = template.split(/\{[^{}]*\}/);
  let at = uri.startsWith(first) ? first.length : -1;
  for (const part of rest) {
    const found = at < 0 ? -1 : uri.indexOf(part, at);
    at = found < 0 ? -1 : found + part.length;
  }
  return at >= 0 && uri.endsWith(rest.at(-1) ?? uri);
}

const schemeOf = (uri: string): string => uri.slice(0, uri.indexOf(':') + 1);

/** What one client's merged lists have shown: the way back from a shortened name or a URI to its server. */
export class Directory {
  /** For each kind of list, from what was shown to the original name or the server's prefix. */
  private readonly tables = new Map<string, Map<string, string>>();

  /**
   * The entries of one merged list, in the order of the config. The servers in `absent` did not answer:
   * they keep their URIs, so that none comes to mean another server's resource.
   */
  record(kind: string, listings: readonly Listing[], absent: readonly string[]): Bytes[] {
    const addressKey = ADDRESS_KEYS[kind];
    const earlier = (addressKey && this.tables.get(kind)) || [];
    const table = new Map([...earlier].filter(([, owner]) => absent.includes(owner)));
    this.tables.set(kind, table);
    return listings.flatMap(({ prefix, entries }) =>
      entries.map(({ bytes, name, merged, address }) => {
        if (!addressKey && mayBeShortened(merged)) table.set(merged, name);
        if (!addressKey || !address) return bytes;
        if (!table.has(address)) table.set(address, prefix);
        if (table.get(address) === prefix) return bytes;
        return setMembers(bytes, [], { [addressKey]: encodeJson(aliasOf(prefix, address)) });
      }),
    );
  }

  originalName(kind: string, merged: string): string | undefined {
    return this.tables.get(kind)?.get(merged);
  }

  /** The prefix of the server that lists this URI or template, or a template that it fits. */
  ownerOf(uri: string): string | undefined {
    const templates = this.tables.get('resourceTemplates') ?? new Map<string, string>();
    const listed = this.tables.get('resources')?.get(uri) ?? templates.get(uri);
    return listed ?? [...templates].find(([template]) => fits(template, uri))?.[1];
  }

  /** The prefixes of the servers that list anything under this URI's scheme. */
  neighboursOf(uri: string): Set<string> {
    const all = Object.keys(ADDRESS_KEYS).flatMap((kind) => [...(this.tables.get(kind) ?? [])]);
    return new Set(
      all.filter(([address]) => schemeOf(address) === schemeOf(uri)).map(([, prefix]) => prefix),
    );
  }
}
