export interface ListEntry<T> {
  readonly value: T;
  previous: ListEntry<T> | undefined;
  next: ListEntry<T> | undefined;
}

/**
 * An ordered collection for things that come and go with every call. A `Set` is wrong for those: the tables
 * that it outgrows stay chained to it, and drag finished calls into V8's old generation.
 */
export class List<T> implements Iterable<T> {
  size = 0;
  private head: ListEntry<T> | undefined;
  private tail: ListEntry<T> | undefined;

  add(value: T): ListEntry<T> {
    const entry: ListEntry<T> = { value, previous: this.tail, next: undefined };
    if (this.tail) this.tail.next = entry;
    else this.head = entry;
    this.tail = entry;
    this.size++;
    return entry;
  }

  /** False if the entry was already removed. */
  remove(entry: ListEntry<T> | undefined): boolean {
    if (!entry || (!entry.previous && entry !== this.head)) return false;
    const { previous, next } = entry;
    if (previous) previous.next = next;
    else this.head = next;
    if (next) next.previous = previous;
    else this.tail = previous;
    entry.previous = entry.next = undefined;
    this.size--;
    return true;
  }

  get first(): T | undefined {
    return this.head?.value;
  }

  /** The oldest that passes `test`. */
  find(test: (value: T) => boolean): T | undefined {
    let entry = this.head;
    while (entry && !test(entry.value)) entry = entry.next;
    return entry?.value;
  }

  /** Oldest first. A loop that removes entries must run over a copy. */
  *[Symbol.iterator](): Iterator<T> {
    for (let entry = this.head; entry; entry = entry.next) yield entry.value;
  }
}
