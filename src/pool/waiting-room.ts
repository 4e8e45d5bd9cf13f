import type { Resource } from './connection.js';
import type { Lease, LeasePlace } from './lease.js';

/** The leases under one key that have no connection yet, oldest first. */
export class Line<R extends Resource> implements LeasePlace<R> {
  readonly leases = new Set<Lease<R>>();

  constructor(
    readonly key: string,
    private readonly emptied: () => void,
  ) {}

  remove(lease: Lease<R>): void {
    this.leases.delete(lease);
    if (this.leases.size === 0) this.emptied();
  }
}

/** Leases that wait for a connection, in one line per key. Lines are served in the order they formed. */
export class WaitingRoom<R extends Resource> {
  readonly lines = new Map<string, Line<R>>();

  constructor(private readonly emptied: () => void) {}

  add(key: string, lease: Lease<R>): void {
    let line = this.lines.get(key);
    if (!line) {
      line = new Line(key, () => {
        this.lines.delete(key);
        if (this.lines.size === 0) this.emptied();
      });
      this.lines.set(key, line);
    }
    line.leases.add(lease);
    lease.place = line;
  }

  /** A line that got a connection but still has waiters must not keep the others from theirs. */
  sendToBack(line: Line<R>): void {
    if (this.lines.get(line.key) !== line) return;
    this.lines.delete(line.key);
    this.lines.set(line.key, line);
  }

  leases(): Lease<R>[] {
    return [...this.lines.values()].flatMap((line) => [...line.leases]);
  }
}
