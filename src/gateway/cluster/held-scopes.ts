import { type Owner, type Principal, scopeOwner } from '../../routing/key.js';
import type { Servers } from '../../routing/servers.js';
import type { Standing } from '../../session/lone-request.js';
import type { Memo } from '../../session/memo.js';
import type { Holding, Ledger } from './ledger.js';
import { mayKeepState } from './names.js';
import type { Taken } from './store.js';

export const MAX_SCOPES = 100_000;
export const BLANK_MEMO: Memo = { setup: [], stateful: [] };

/** How long a scope without a connection keeps its owner, and how long if it has yet to hear of lost state. */
const KEEP_IDLE_MS = 10 * 60 * 1000;
const KEEP_UNTOLD_MS = 24 * 60 * 60 * 1000;

/** One `Moorage-Scope` of one principal, with all its servers. */
class HeldScope implements Holding {
  usedAt = performance.now();
  saving: Promise<void> | undefined;

  constructor(
    readonly name: string,
    readonly owner: Owner,
    readonly principal: string | undefined,
    public generation: number,
    public memo: Memo | undefined,
    readonly lost: () => void,
  ) {}
}

/** The scopes that this replica owns. */
export class HeldScopes {
  private readonly byName = new Map<string, HeldScope>();
  private readonly countByPrincipal = new Map<string, number>();

  constructor(
    private readonly servers: Servers,
    private readonly ledger: Ledger,
  ) {}

  /** Why the principal may have no more, if so. One never gets more than half. */
  refusalFor(principal: Principal | undefined): string | undefined {
    if (this.byName.size >= MAX_SCOPES) return `this replica owns ${MAX_SCOPES} scopes`;
    const own = (principal && this.countByPrincipal.get(principal.name)) ?? 0;
    return own >= MAX_SCOPES / 2 ? `this replica owns ${own} scopes of this principal` : undefined;
  }

  has(name: string): boolean {
    return this.byName.has(name);
  }

  take(name: string, scope: string, principal: Principal | undefined, taken: Taken): void {
    const owner = scopeOwner(scope, principal);
    const losers = this.servers.all.filter(
      (server) => mayKeepState(server) && (taken.isInDoubt || taken.memo.stateful.includes(server.name)),
    );
    for (const server of losers) server.inheritLoss(owner);
    const memo = { setup: [], stateful: losers.map((server) => server.name) };
    const held: HeldScope = new HeldScope(name, owner, principal?.name, taken.generation, memo, () =>
      this.surrender(held),
    );
    this.byName.set(name, held);
    this.count(held, 1);
    this.ledger.adopt(held);
  }

  /** Marks the scope as in use. */
  standingOf(name: string): Standing {
    const held = this.byName.get(name);
    if (held) held.usedAt = performance.now();
    // A route keeps the `onState` of its first request, and may outlive this holding.
    return { onState: (server, exists) => this.noteState(name, server, exists), unsaved: () => held?.saving };
  }

  /** Gives up the scopes that hold nothing any more. */
  sweep(): void {
    const connected = new Set(this.connections().map(({ connection }) => connection.resource.owner));
    const now = performance.now();
    for (const held of this.byName.values()) {
      const limit = held.memo?.stateful.length ? KEEP_UNTOLD_MS : KEEP_IDLE_MS;
      if (connected.has(held.owner) || now - held.usedAt < limit) continue;
      this.forget(held);
      this.ledger.end(held, 'remove');
    }
  }

  /** Leaves each scope to whoever gets its next request. A call that still runs here counts as state. */
  handOver(): void {
    const byOwner = new Map<Owner | undefined, HeldScope>(
      [...this.byName.values()].map((held) => [held.owner, held]),
    );
    for (const { server, connection } of this.connections()) {
      const held = byOwner.get(connection.resource.owner);
      if (held && connection.work.size > 0) this.noteState(held.name, server.name, true);
    }
    for (const held of this.byName.values()) this.ledger.letGo(held);
    this.byName.clear();
    this.countByPrincipal.clear();
  }

  private forget(held: HeldScope): void {
    if (this.byName.delete(held.name)) this.count(held, -1);
  }

  private count({ principal }: HeldScope, change: number): void {
    if (principal === undefined) return;
    const count = (this.countByPrincipal.get(principal) ?? 0) + change;
    if (count > 0) this.countByPrincipal.set(principal, count);
    else this.countByPrincipal.delete(principal);
  }

  private noteState(name: string, server: string, exists: boolean): void {
    const held = this.byName.get(name);
    if (!held?.memo || held.memo.stateful.includes(server) === exists) return;
    const others = held.memo.stateful.filter((other) => other !== server);
    held.memo = { setup: [], stateful: exists ? [...others, server] : others };
    const saving = this.ledger.save(held)?.then(() => {
      if (held.saving === saving) held.saving = undefined;
    });
    held.saving = saving;
  }

  private surrender(held: HeldScope): void {
    this.forget(held);
    for (const { connection } of this.connections())
      if (connection.resource.owner === held.owner) connection.retire('released');
    for (const { lostState } of this.servers.all) lostState.forget(held.owner);
  }

  private connections() {
    return this.servers.all.flatMap((server) =>
      [...server.pool.connections].map((connection) => ({ server, connection })),
    );
  }
}
