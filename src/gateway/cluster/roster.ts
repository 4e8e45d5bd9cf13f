import { messageOf } from '../../errors.js';
import type { Events } from '../../events.js';
import { housekeepingTimer, type Timer } from '../../time.js';
import type { Ledger } from './ledger.js';
import { Peer } from './peer.js';
import type { Card, Listing, Store } from './store.js';

const BEATS_PER_LEASE = 5;
/** A lease with less than this share left has missed a renewal. */
const OVERDUE_SHARE = 0.7;
/** Allows for the time that a renewal takes to reach the store. */
const LEASE_MARGIN = 1.1;

/**
 * This replica's lease, and what it knows of the others. One is given up only when it has neither a lease nor an
 * answer, so a replica that is merely cut off from the store keeps its sessions.
 */
export class Roster {
  readonly peers = new Map<string, Peer>();
  /** Those that are handing their sessions over. */
  leavers: readonly Peer[] = [];
  /** The port opens before the store has answered. */
  hasJoined = false;
  isLeaving = false;
  /** The leave is announced only once the last memos are stored. */
  hasHandedOver = false;
  private hasStore = false;
  private isStopped = false;
  private timer: Timer;
  private running: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;
  private turn = 0;
  private awakeAt = performance.now();
  private pulse: Timer;
  private waking: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly ledger: Ledger,
    private readonly events: Events,
    private readonly card: () => Card,
    private readonly leaseTime: number,
  ) {}

  get isStoreUp(): boolean {
    return this.hasStore && this.store.isConnected;
  }

  get interval(): number {
    return this.leaseTime / BEATS_PER_LEASE;
  }

  /** Throws if the store cannot be used. */
  async join(): Promise<void> {
    await this.beat();
    this.hasStore = true;
    this.hasJoined = true;
    this.awakeAt = performance.now();
    this.pulse = setInterval(() => this.catchUp(), this.interval).unref();
    await this.refresh();
  }

  /** Resolves after a heartbeat that began after this call, whether or not it reached the store. */
  refresh(): Promise<void> {
    if (!this.hasJoined) return Promise.resolve();
    this.next ??= this.running.then(() => {
      this.running = this.next as Promise<void>;
      this.next = undefined;
      return this.tick();
    });
    return this.next;
  }

  /** A process that has stood still may have been replaced. If this one has, gives a promise for when it knows. */
  catchUp(): Promise<void> | undefined {
    const now = performance.now();
    const hasSlept = this.hasJoined && now - this.awakeAt > this.leaseTime;
    this.awakeAt = now;
    if (hasSlept) this.waking ??= this.wake();
    return this.waking;
  }

  /** One that can take new work, each in turn. */
  anyPeer(): Peer | undefined {
    const able = [...this.peers.values()].filter((peer) => peer.status !== 'leaving' && peer.isReachable);
    return able[this.turn++ % able.length];
  }

  async resign(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    clearInterval(this.pulse);
    await this.running;
    await this.ledger.flush();
    // Otherwise the lease runs out by itself.
    await this.store.resign().catch(() => {});
    this.store.close();
    for (const peer of this.peers.values()) peer.cutOff();
  }

  private async wake(): Promise<void> {
    await this.refresh();
    // That heartbeat may have met a connection which broke in the meantime.
    if (!this.isStoreUp) await this.refresh();
    await this.ledger.flush();
    this.waking = undefined;
  }

  private async tick(): Promise<void> {
    clearTimeout(this.timer);
    if (this.isStopped) return;
    try {
      await this.beat();
      if (!this.hasStore) this.events.emit({ type: 'store.up', server: '*' });
      this.hasStore = true;
    } catch (error) {
      if (this.hasStore) this.events.emit({ type: 'store.down', server: '*', error: messageOf(error) });
      this.hasStore = false;
      for (const peer of this.peers.values()) void this.check(peer);
    }
    if (!this.isStopped) this.timer = housekeepingTimer(this.interval, () => void this.refresh());
  }

  private async beat(): Promise<void> {
    const { store, ledger } = this;
    const isNewConnection = !store.isConnected;
    if (isNewConnection) await store.connect();
    const card = this.card();
    const isCurrent = ledger.isCurrent && !isNewConnection;
    if (isCurrent) ledger.vouchedUntil = performance.now() + card.leaseTime * LEASE_MARGIN;
    const { wasKnown, others } = await store.beat(card, isCurrent, this.hasHandedOver);
    if (isNewConnection || !wasKnown) ledger.rewriteAll(true);
    void ledger.flush();
    this.learn(others);
  }

  private learn(listings: readonly Listing[]): void {
    const suspects = new Set(this.peers.values());
    for (const peer of suspects) peer.status = 'none';
    for (const { card, status, leaseLeft } of listings) {
      const peer = this.peers.get(card.id) ?? this.meet(card);
      peer.update(card);
      peer.status = status;
      if (leaseLeft < card.leaseTime * OVERDUE_SHARE || !peer.isReachable) suspects.add(peer);
      else suspects.delete(peer);
    }
    this.leavers = [...this.peers.values()].filter(({ status }) => status === 'leaving');
    for (const peer of suspects) void this.check(peer);
  }

  /** The first check shows a wrong address at once, and not with a client's request. */
  private meet(card: Card): Peer {
    const peer = new Peer(card);
    this.peers.set(card.id, peer);
    this.events.emit({ type: 'replica.joined', server: '*', address: card.origin });
    void peer.ask({ ask: 'alive' }).then((answer) => this.note(peer, answer === 'yes'));
    return peer;
  }

  private note(peer: Peer, isReachable: boolean): void {
    if (peer.isReachable && !isReachable && peer.status !== 'none')
      this.events.emit({ type: 'replica.unreachable', server: '*', address: peer.card.origin });
    peer.isReachable = isReachable;
  }

  private async check(peer: Peer): Promise<void> {
    if (peer.isBeingChecked) return;
    peer.isBeingChecked = true;
    const answer = await peer.ask({ ask: 'alive' });
    this.note(peer, answer === 'yes');
    if (answer !== 'yes' && !this.isStopped) {
      const { id, origin } = peer.card;
      const isStruckOff = await this.store.report(id, answer === 'dead').catch(() => undefined);
      if (answer === 'silent' && isStruckOff !== false) peer.cutOff();
      if (isStruckOff && this.peers.delete(id)) {
        peer.status = 'none';
        this.events.emit({ type: 'replica.gone', server: '*', address: origin });
      }
    }
    peer.isBeingChecked = false;
  }
}
