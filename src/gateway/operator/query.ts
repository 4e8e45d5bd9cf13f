import { z } from 'zod';
import { MoorageError } from '../../errors.js';
import { OUTCOMES } from '../observe/call-facts.js';
import type { Page } from './contract.js';

const count = z.coerce.number().int().nonnegative();
const text = z.string().transform((value) => value || undefined);

const QUERY = z.object({
  server: text.optional(),
  q: text.optional(),
  outcome: text.pipe(z.enum(OUTCOMES).optional()).optional(),
  after: count.default(0),
  offset: count.default(0),
  limit: count.min(1).max(1000).default(100),
});

export type Query = z.infer<typeof QUERY>;

export function readQuery(parameters: Record<string, string>): Query {
  const { data, error } = QUERY.safeParse(parameters);
  if (data) return data;
  const problems = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new MoorageError('INVALID_ARGUMENT', problems.join('; '));
}

/** Tests an entry by its server and, only if there is text to look for, by its other fields. */
export function matcher({ server, q }: Query): (of: string, fields: () => unknown[]) => boolean {
  const wanted = q?.toLowerCase();
  return (of, fields) =>
    (server === undefined || of === server) &&
    (wanted === undefined || [of, ...fields()].join(' ').toLowerCase().includes(wanted));
}

export function pageOf<Entry, Item>(
  entries: readonly Entry[],
  { offset, limit }: Query,
  view: (entry: Entry) => Item,
): Page<Item> {
  return { now: Date.now(), total: entries.length, items: entries.slice(offset, offset + limit).map(view) };
}
