import { type Dispatcher, Pool } from 'undici';
import type { Card, Status } from './store.js';

/** Holds the id and secret of the replica that is addressed, and a `Hop`. */
export const PEER_HEADER = 'moorage-peer';
export const QUERY_PATH = '/replica';
/** The request was not run, because what it names is not here. */
export const MISDIRECTED = 421;
/** Another replica now listens at this address. */
export const REPLACED = 410;
/** Marks those two statuses as a replica's own. */
export const VERDICT_HEADER = 'moorage-verdict';

/**
 * Why a request is passed on. Only a `relay` may be passed on again, and never as a relay, so there are no loops.
 *
 * - `owner`: the receiver is thought to own what it names.
 * - `past`: it may be about a call that still runs at the receiver, which has handed the session over.
 * - `relay`: the sender is leaving, and the receiver takes it as it would a client's.
 */
export type Hop = 'owner' | 'past' | 'relay';

/** `drop` ends what is left of a session that has ended elsewhere. */
export type Query = { readonly ask: 'alive' } | { readonly ask: 'holds' | 'drop'; readonly name: string };

/** `dead`: its address proves that the process is gone. `silent`: nothing is proven. */
export type Answer = 'yes' | 'no' | 'dead' | 'silent';

/** Another replica, and the connections to it. */
export class Peer {
  status: Status = 'none';
  isReachable = true;
  isBeingChecked = false;
  private calls: Pool;
  /** A pool looks through all its connections for a free one, so those that streams hold for hours are kept apart. */
  private streams: Pool;

  constructor(public card: Card) {
    this.calls = this.openPool();
    this.streams = this.openPool();
  }

  /** A renewed certificate applies to new connections. */
  update(card: Card): void {
    const isRenewed = card.certificate !== this.card.certificate;
    this.card = card;
    if (isRenewed) for (const pool of this.replacePools()) pool.close().catch(() => {});
  }

  pass(hop: Hop): string {
    return `${this.card.id} ${this.card.secret} ${hop}`;
  }

  poolFor(isStanding: boolean): Dispatcher {
    return isStanding ? this.streams : this.calls;
  }

  async ask(query: Query): Promise<Answer> {
    try {
      const { statusCode, headers, body } = await this.calls.request({
        method: 'POST',
        path: QUERY_PATH,
        headers: { [PEER_HEADER]: this.pass('owner'), 'content-type': 'application/json' },
        body: JSON.stringify(query),
        headersTimeout: this.card.leaseTime,
        bodyTimeout: this.card.leaseTime,
      });
      await body.dump();
      if (!headers[VERDICT_HEADER]) return 'silent';
      return statusCode === REPLACED ? 'dead' : statusCode === MISDIRECTED ? 'no' : 'yes';
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'ECONNREFUSED' ? 'dead' : 'silent';
    }
  }

  /** Fails every request that is on its way. A machine that vanishes closes no socket. */
  cutOff(): void {
    for (const pool of this.replacePools()) void pool.destroy();
  }

  private replacePools(): Pool[] {
    const old = [this.calls, this.streams];
    this.calls = this.openPool();
    this.streams = this.openPool();
    return old;
  }

  /** Replicas are addressed by number, which no public certificate names, so each is known by the one on its card. */
  private openPool(): Pool {
    const { origin, certificate, leaseTime } = this.card;
    const pinned = certificate && {
      ca: certificate,
      allowPartialTrustChain: true,
      checkServerIdentity: () => undefined,
    };
    return new Pool(origin, {
      headersTimeout: 0,
      bodyTimeout: 0,
      connect: { timeout: leaseTime, ...pinned },
    });
  }
}
