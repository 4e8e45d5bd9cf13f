import type { Feed } from './contract.js';

/** The latest entries of a feed, numbered from 1. */
export class Ring<Item> {
  /** The number of the newest entry. */
  last = 0;
  private readonly slots: Item[] = [];

  constructor(private readonly capacity: number) {}

  /** The entry's number is `last` afterwards. */
  push(item: Item): void {
    this.slots[this.last++ % this.capacity] = item;
  }

  /** The newest `limit` entries after `after` that match, oldest first. */
  read(after: number, limit: number, matches: (item: Item) => boolean): Feed<Item> {
    // A cursor from before a restart may be ahead of us.
    const from = after > this.last ? 0 : after;
    const oldest = Math.max(from, this.last - this.capacity);
    const found: Item[] = [];
    for (let index = oldest; index < this.last; index++) {
      const item = this.slots[index % this.capacity] as Item;
      if (matches(item)) found.push(item);
    }
    const items = found.slice(-limit);
    return { next: this.last, missed: from > 0 ? oldest - from + found.length - items.length : 0, items };
  }
}
