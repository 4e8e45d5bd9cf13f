import type { Connection, Resource } from './connection.js';
import type { Claim, LeaseKind } from './lease.js';

/** The connections that take new holders, by key, oldest first. */
export class Listing<R extends Resource> {
  private readonly byKey = new Map<string, Connection<R>[]>();

  under(key: string): readonly Connection<R>[] {
    return this.byKey.get(key) ?? [];
  }

  find(claim: Claim<R>, kind: LeaseKind): Connection<R> | undefined {
    const candidates = this.byKey.get(claim.key);
    if (!candidates) return undefined;
    const { preferred } = claim;
    if (preferred && candidates.includes(preferred) && claim.accepts(preferred, kind)) return preferred;
    return candidates.find((connection) => claim.accepts(connection, kind));
  }

  add(connection: Connection<R>): void {
    this.byKey.set(connection.key, [...this.under(connection.key), connection]);
  }

  remove(connection: Connection<R>): void {
    const rest = this.under(connection.key).filter((other) => other !== connection);
    if (rest.length > 0) this.byKey.set(connection.key, rest);
    else this.byKey.delete(connection.key);
  }

  clear(): void {
    this.byKey.clear();
  }
}
