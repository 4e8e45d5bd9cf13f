import { oldestIn } from '../../oldest.js';
import type { Memo } from '../../session/memo.js';
import type { Ledger } from './ledger.js';
import type { Peer } from './peer.js';
import type { Roster } from './roster.js';
import type { Claim, Store, Taken } from './store.js';

const MAX_KNOWN_OWNERS = 100_000;

/** `retry`: it may have changed hands just now. `unknown`: only the store could say, and it is down. */
export type Location = Peer | 'nowhere' | 'retry' | 'unknown';

/** Something that has a record. */
export interface Claimant {
  readonly name: string;
  /** The memo to begin with, if the first request creates it. */
  readonly first?: Memo;
  take(taken: Taken): void;
}

/** Finds the replica that owns a name: in a cache, else in the store, else by asking the others. */
export class Directory {
  /** Oldest first. */
  private readonly owners = new Map<string, Peer>();
  private readonly searches = new Map<string, Promise<Location>>();

  constructor(
    private readonly store: Store,
    private readonly roster: Roster,
    private readonly ledger: Ledger,
  ) {}

  /** Takes the record over if it has no owner. */
  locate(claimant: Claimant): Location | Promise<Location> {
    const { name } = claimant;
    const known = this.owners.get(name);
    // An owner without a lease may have been replaced, which only the store can tell.
    if (known && (known.status === 'current' || known.status === 'behind' || !this.roster.isStoreUp))
      return known;
    return this.once(name, () => this.consult(claimant));
  }

  /** For what has no record, because it cannot outlive its owner. */
  search(name: string): Location | Promise<Location> {
    return this.owners.get(name) ?? this.once(name, () => this.askAround(name, () => true));
  }

  forget(name: string): void {
    this.owners.delete(name);
  }

  private once(name: string, find: () => Promise<Location>): Promise<Location> {
    if (!this.roster.hasJoined) return Promise.resolve('retry');
    const running = this.searches.get(name);
    if (running) return running;
    const search = find().then((location) => {
      this.searches.delete(name);
      this.owners.delete(name);
      if (typeof location === 'object') this.owners.set(name, location);
      if (this.owners.size > MAX_KNOWN_OWNERS) this.forget(oldestIn(this.owners));
      return location;
    });
    this.searches.set(name, search);
    return search;
  }

  private async consult(claimant: Claimant): Promise<Location> {
    const { name, first } = claimant;
    if (this.ledger.get(name)) return 'retry';
    if (this.ledger.hasEnded(name)) return first ? 'retry' : 'nowhere';
    const claim = await this.claim(name, undefined);
    if (claim.outcome !== 'missing' && claim.outcome !== 'unsure') return this.follow(claim, claimant);
    // The store may have restarted empty, or the owner may not have reached it yet.
    const isMissing = claim.outcome === 'missing';
    if (isMissing) await this.roster.refresh();
    // What is created by a claim has had a record from the start, so a replica that is current does not hold it.
    const holder = await this.askAround(name, (peer) => !(isMissing && first && peer.status === 'current'));
    if (typeof holder === 'object') return holder;
    if (!isMissing) {
      // Only the connection may have broken.
      await this.roster.refresh();
      return this.roster.isStoreUp ? 'retry' : 'unknown';
    }
    return holder === 'nowhere' && first ? this.follow(await this.claim(name, first), claimant) : holder;
  }

  private async claim(name: string, first: Memo | undefined): Promise<Claim> {
    const unsure = { outcome: 'unsure' } as const;
    if (!this.roster.isStoreUp || this.roster.isLeaving) return unsure;
    return this.store.claim(name, first).catch(() => unsure);
  }

  private async follow(claim: Claim, claimant: Claimant): Promise<Location> {
    const { roster } = this;
    if (claim.outcome === 'owned') {
      if (!roster.peers.has(claim.owner)) await roster.refresh();
      return roster.peers.get(claim.owner) ?? 'retry';
    }
    if (claim.outcome !== 'taken') return claim.outcome === 'ended' ? 'nowhere' : 'retry';
    // Calls may still run at the old owner, and their messages must find it.
    const old = roster.peers.get(claim.from);
    if (old && old.status !== 'leaving') await roster.refresh();
    if (!roster.isLeaving) claimant.take(claim);
    return 'retry';
  }

  private askAround(name: string, mayHold: (peer: Peer) => boolean): Promise<Location> {
    const peers = [...this.roster.peers.values()].filter(mayHold);
    return new Promise((resolve) => {
      const answers = peers.map(async (peer) => {
        const answer = await peer.ask({ ask: 'holds', name });
        if (answer === 'yes') resolve(peer);
        return answer;
      });
      void Promise.all(answers).then((all) => resolve(all.includes('silent') ? 'retry' : 'nowhere'));
    });
  }
}
