import type { Memo } from '../../session/memo.js';
import { housekeepingTimer } from '../../time.js';
import type { Action, Store, StoredRecord } from './store.js';

/** Writes in flight at once. More would keep a heartbeat waiting. */
const BATCH = 200;

/** A session or a scope that this replica owns. */
export interface Holding extends StoredRecord {
  generation: number;
  memo: Memo | undefined;
  /** Another replica has it now, or it has ended there. */
  lost(): void;
}

interface Waiter {
  readonly holding: Holding;
  readonly release: () => void;
}

/** What this replica owns, and the writing of it to the store. The truth is here: the store can be filled again from it. */
export class Ledger {
  /** Until when the store may show this replica's lease as `current`, on the `performance.now()` clock. */
  vouchedUntil = 0;
  private readonly held = new Map<string, Holding>();
  /** By name, oldest change first. */
  private readonly unwritten = new Map<string, { holding: Holding; action: Action }>();
  /** Those of them that the store has never heard of. */
  private readonly unannounced = new Set<Holding>();
  private readonly waiters = new Set<Waiter>();
  private isWatching = false;
  /** A client may have been told more than the store has. */
  private isBehind = false;
  private flushing: Promise<void> | undefined;

  constructor(private readonly store: Store) {}

  get isCurrent(): boolean {
    return !this.isBehind;
  }

  get(name: string): Holding | undefined {
    return this.held.get(name);
  }

  /** It has ended here, though its record may still say otherwise. */
  hasEnded(name: string): boolean {
    return !this.held.has(name) && this.unwritten.has(name);
  }

  /** Takes on what the store has just given to this replica. */
  adopt(holding: Holding): void {
    this.held.set(holding.name, holding);
  }

  add(holding: Holding): void {
    this.adopt(holding);
    this.unannounced.add(holding);
    this.queue(holding, 'keep');
  }

  /**
   * Writes a change. What the client hears of it must wait for the promise, which resolves once the change is
   * stored, or once the store no longer vouches for this replica, so that a successor would doubt the record.
   */
  save(holding: Holding): Promise<void> | undefined {
    if (this.held.get(holding.name) !== holding) return undefined;
    this.queue(holding, 'keep');
    if (performance.now() >= this.vouchedUntil) {
      this.isBehind = true;
      return undefined;
    }
    return new Promise((release) => {
      this.waiters.add({ holding, release });
      if (!this.isWatching) this.watchLease();
    });
  }

  end(holding: Holding, action: 'bury' | 'remove'): void {
    if (this.held.get(holding.name) !== holding) return;
    this.held.delete(holding.name);
    holding.memo = undefined;
    if (this.unannounced.delete(holding)) this.unwritten.delete(holding.name);
    else this.queue(holding, action);
  }

  /** Leaves the record as it is, for another replica to take. */
  letGo(holding: Holding): void {
    if (this.held.get(holding.name) === holding) this.held.delete(holding.name);
  }

  /** `isRepair`: the store may have lost records, or given them away. */
  rewriteAll(isRepair: boolean): void {
    this.isBehind ||= isRepair && this.held.size > 0;
    for (const holding of this.held.values()) this.queue(holding, 'keep');
  }

  /** Resolves when all is written, or when the store has failed. */
  flush(): Promise<void> {
    this.flushing ??= Promise.resolve().then(() => this.writeAll());
    return this.flushing;
  }

  private queue(holding: Holding, action: Action): void {
    this.unwritten.set(holding.name, { holding, action });
    if (this.store.isConnected) void this.flush();
  }

  private async writeAll(): Promise<void> {
    try {
      while (this.unwritten.size > 0) await this.writeBatch();
      this.isBehind = false;
      this.release(this.waiters);
    } catch {
      // The roster reports the outage, and flushes again when it is over.
      this.isBehind = true;
    }
    this.flushing = undefined;
  }

  /** Records that an answer waits for go first. */
  private async writeBatch(): Promise<void> {
    const waiters = [...this.waiters];
    const names = new Set(waiters.map(({ holding }) => holding.name));
    for (const name of this.unwritten.keys()) if (names.add(name).size >= BATCH) break;
    await Promise.all([...names].map((name) => this.write(name)));
    this.release(waiters);
  }

  private async write(name: string): Promise<void> {
    const entry = this.unwritten.get(name);
    if (!entry) return;
    const { holding, action } = entry;
    this.unannounced.delete(holding);
    const isOwned = await this.store.write(holding, action);
    if (this.unwritten.get(name) === entry) this.unwritten.delete(name);
    if (isOwned || this.held.get(name) !== holding) return;
    this.held.delete(name);
    holding.lost();
  }

  private watchLease(): void {
    const left = this.vouchedUntil - performance.now();
    this.isWatching = left > 0 && this.waiters.size > 0;
    if (this.isWatching) {
      housekeepingTimer(left, () => this.watchLease());
    } else if (this.waiters.size > 0) {
      this.isBehind = true;
      this.release(this.waiters);
    }
  }

  private release(waiters: Iterable<Waiter>): void {
    for (const waiter of waiters) {
      this.waiters.delete(waiter);
      waiter.release();
    }
  }
}
