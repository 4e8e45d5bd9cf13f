import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Feed } from './contract.js';
import { type Polled, queries, useStatus, useSteady } from './queries.js';
import { get, type Query } from './request.js';

/** How many entries of each feed are shown, and how many new ones a poll takes. */
const LIMITS = { calls: { kept: 200, perPoll: 50 }, logs: { kept: 500, perPoll: 200 } };

type FeedName = keyof typeof LIMITS;

export interface Entry<Item> {
  readonly item: Item;
  /** How many entries went by unseen just before this one. */
  readonly missed: number;
}

export interface Tail<Item> {
  readonly next: number;
  /** Newest first. */
  readonly entries: readonly Entry<Item>[];
  /** Missed since the newest entry. */
  readonly missed: number;
}

function extend<Item>(
  path: FeedName,
  tail: Tail<Item> | undefined,
  { next, items, missed }: Feed<Item>,
): Tail<Item> {
  const { kept, perPoll } = LIMITS[path];
  const gap = (tail?.missed ?? 0) + missed;
  const fresh = items.map((item, index) => ({ item, missed: index === 0 ? gap : 0 })).reverse();
  // After a full answer the older entries are far behind, and redrawing them each second is wasted.
  const older = missed > 0 && items.length === perPoll ? [] : (tail?.entries ?? []);
  return { next, entries: [...fresh, ...older].slice(0, kept), missed: items.length > 0 ? 0 : gap };
}

/** Follows a feed. The work per second is bounded, however fast the feed runs. */
export function useFeed<Item>(path: FeedName, filters: Query, isFrozen: boolean): Polled<Tail<Item>> {
  // A restarted gateway numbers its entries afresh.
  const queryKey = [path, filters, useStatus().startedAt];
  const result = useQuery({
    queryKey,
    async queryFn() {
      const tail = queries.getQueryData<Tail<Item>>(queryKey);
      const limit = LIMITS[path][tail ? 'perPoll' : 'kept'];
      return extend(path, tail, await get<Feed<Item>>(path, { ...filters, after: tail?.next, limit }));
    },
    enabled: ({ state }) => !isFrozen || state.data === undefined,
    placeholderData: keepPreviousData,
    structuralSharing: false,
  });
  return useSteady(result);
}
