import { MoorageError } from '../errors.js';
import type { JsonObject } from './json.js';

const MAX_PAGES = 10_000;

/** The entries under `key` on every page of a list. `fetchPage` gets the params for the next page. */
export async function allPages(
  key: string,
  fetchPage: (params: JsonObject) => Promise<Readonly<JsonObject>>,
): Promise<unknown[]> {
  const pages: unknown[][] = [];
  const cursors = new Set<string>();
  let params: JsonObject = {};
  for (;;) {
    const { [key]: entries, nextCursor: cursor } = await fetchPage(params);
    if (!Array.isArray(entries)) throw badList(`holds no "${key}" array`);
    pages.push(entries);
    if (typeof cursor !== 'string' || cursor === '') return pages.flat();
    if (cursors.has(cursor)) throw badList('repeats a cursor, so it would never end');
    if (cursors.add(cursor).size >= MAX_PAGES) throw badList(`has more than ${MAX_PAGES} pages`);
    params = { cursor };
  }
}

function badList(problem: string): MoorageError {
  return new MoorageError('BAD_RESPONSE', `The server's list ${problem}`, { outcome: 'answered' });
}
