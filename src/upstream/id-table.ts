/**
 * Hands out request ids, and finds what waits under one. An id's low bits are its slot, so unlike a hash
 * table this allocates nothing as requests come and go. Ids only rise, and none is used twice.
 */
export class IdTable<T> {
  /** From 1: some SDK versions ignore a cancellation of id 0. */
  private next = 1;
  private size = 0;
  private ids: number[] = new Array(8).fill(0);
  private values: (T | undefined)[] = new Array(8).fill(undefined);

  add(value: T): number {
    if (++this.size * 2 > this.ids.length) this.grow();
    while (this.ids[this.next % this.ids.length] !== 0) this.next++;
    this.put(this.next, value);
    return this.next++;
  }

  get(id: number): T | undefined {
    const slot = id % this.ids.length;
    return this.ids[slot] === id ? this.values[slot] : undefined;
  }

  take(id: number): T | undefined {
    const value = this.get(id);
    if (value === undefined) return undefined;
    const slot = id % this.ids.length;
    this.ids[slot] = 0;
    this.values[slot] = undefined;
    this.size--;
    return value;
  }

  /** The ids in use, oldest first. */
  keys(): number[] {
    return this.ids.filter((id) => id !== 0).sort((a, b) => a - b);
  }

  private put(id: number, value: T | undefined): void {
    const slot = id % this.ids.length;
    this.ids[slot] = id;
    this.values[slot] = value;
  }

  /** Ids that differ in their low bits still do with one bit more. */
  private grow(): void {
    const { ids, values } = this;
    this.ids = new Array(ids.length * 2).fill(0);
    this.values = new Array(ids.length * 2).fill(undefined);
    for (const [slot, id] of ids.entries()) if (id !== 0) this.put(id, values[slot]);
  }
}
