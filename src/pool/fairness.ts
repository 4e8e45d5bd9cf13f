import type { Connection, Resource } from './connection.js';
import type { Lease, Tenant } from './lease.js';
import type { Line } from './waiting-room.js';

/**
 * The oldest waiter of anyone but `last`, who had the latest turn. Letting it go first gives every second turn to
 * the others, however long one tenant's queue is.
 */
export function nextAfter<R extends Resource>(
  last: Tenant | undefined,
  waiters: Iterable<Lease<R>>,
): Lease<R> | undefined {
  if (last) for (const lease of waiters) if (lease.tenant !== last) return lease;
  return undefined;
}

/** How many of a pool's connections each tenant has had opened. */
export class Shares<R extends Resource> {
  private readonly openers = new Map<Connection<R>, Tenant>();
  private readonly counts = new Map<Tenant, number>();

  openerOf(connection: Connection<R>): Tenant | undefined {
    return this.openers.get(connection);
  }

  hasRoom(tenant: Tenant | undefined, maxConnections: number): boolean {
    return !tenant || (this.counts.get(tenant) ?? 0) < tenant.connectionsAllowed(maxConnections);
  }

  /** The line's oldest lease for which a connection may be opened. */
  firstWithRoom({ leases }: Line<R>, maxConnections: number): Lease<R> | undefined {
    for (const lease of leases) if (this.hasRoom(lease.tenant, maxConnections)) return lease;
    return undefined;
  }

  /** How many connections could be opened for the lines, and whose lines are held up by their own share. */
  demand(lines: Iterable<Line<R>>, maxConnections: number): { places: number; atShare: Set<Tenant> } {
    const demand = { places: 0, atShare: new Set<Tenant>() };
    const counts = new Map(this.counts);
    for (const line of lines) {
      const [oldest] = line.leases;
      const tenant = (this.firstWithRoom(line, maxConnections) ?? oldest)?.tenant;
      const count = (tenant && counts.get(tenant)) ?? 0;
      if (tenant) counts.set(tenant, count + 1);
      if (tenant && count >= tenant.connectionsAllowed(maxConnections)) demand.atShare.add(tenant);
      else if (++demand.places === maxConnections) break;
    }
    return demand;
  }

  charge(connection: Connection<R>, tenant: Tenant | undefined): void {
    if (!tenant || this.openers.has(connection)) return;
    this.openers.set(connection, tenant);
    this.counts.set(tenant, (this.counts.get(tenant) ?? 0) + 1);
  }

  forget(connection: Connection<R>): void {
    const tenant = this.openers.get(connection);
    if (!tenant) return;
    this.openers.delete(connection);
    const left = (this.counts.get(tenant) as number) - 1;
    if (left > 0) this.counts.set(tenant, left);
    else this.counts.delete(tenant);
  }
}
