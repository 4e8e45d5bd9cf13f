import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { RPC_CODES } from '../../errors.js';
import { List } from '../../list.js';
import { NO_BYTES } from '../../message/bytes.js';
import { refuse } from '../http/refusal.js';
import { admit } from '../limits/admission.js';
import type { Directory, Location } from './directory.js';
import { bytesIn, Forward, isGone, isStanding, messagesIn, type Parcel } from './forward.js';
import { decline, hopOf } from './gate.js';
import type { Hop, Peer } from './peer.js';
import type { Roster } from './roster.js';

const FIRST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 200;
/** A silent owner takes one lease to expire and one to be found silent. */
const PATIENCE_IN_LEASES = 3;

/** What a request names. */
export interface Target {
  readonly name: string;
  isHere(): boolean;
  locate(): Location | Promise<Location>;
}

export function refuseForNow(res: ServerResponse, why: string): void {
  refuse(res, 503, `This request was not run: ${why}. Send it again`, {
    rpcCode: RPC_CODES.UNREACHABLE,
    headers: { 'Retry-After': '1' },
  });
}

/** A request that is passed on takes up room here too. */
function admitted(parcel: Parcel): boolean {
  const { req, res, account } = parcel;
  return !account || admit({ req, res, account, principal: undefined }, messagesIn(parcel), false);
}

/** Takes each request to where it can be served. It tries another place only while the request has provably not run. */
export class Courier {
  /** The ways to end the forwarded streams that would not end by themselves. */
  readonly standing = new List<() => void>();
  /** Other requests that are being placed or forwarded. */
  underway = 0;

  constructor(
    private readonly roster: Roster,
    private readonly directory: Directory,
    private readonly leaseTime: number,
  ) {}

  /** Calls `here` if the target is here or nowhere. Without a target, any replica that is not leaving will do. */
  deliver(parcel: Parcel, target: Target | undefined, here: () => void): void {
    const waking = target && this.roster.catchUp();
    if (waking) void waking.then(() => isGone(parcel) || this.deliver(parcel, target, here));
    else if (target ? target.isHere() : !this.roster.isLeaving) here();
    else if (!this.mayPassOn(parcel)) decline(parcel.res);
    else if (admitted(parcel)) this.track(parcel, here, (serve) => this.chase(parcel, target, serve));
  }

  /** Offers the request to each of `peers` in turn, and calls `otherwise` if all turn it down. */
  offer(parcel: Parcel, peers: readonly Peer[], hop: Hop, otherwise: () => void): void {
    this.track(parcel, otherwise, async (serve) => {
      for (const peer of peers) if (await this.forward(parcel, peer, hop)) return;
      if (!isGone(parcel)) serve();
    });
  }

  private mayPassOn({ req }: Parcel): boolean {
    const hop = hopOf(req);
    return hop === undefined || (hop === 'relay' && !this.roster.isLeaving);
  }

  /** Counts the request while it is on its way. If it is served here after all, the front counts it from then on. */
  private track(parcel: Parcel, here: () => void, errand: (serve: () => void) => Promise<void>): void {
    const { account, req } = parcel;
    const size = Number(req.headers['content-length']) || bytesIn(parcel.body ?? NO_BYTES).length;
    let isCounted = !isStanding(parcel);
    const count = (sign: 1 | -1): void => {
      if (!isCounted) return;
      isCounted = sign > 0;
      this.underway += sign;
      account?.addCalls(sign, sign * size);
    };
    count(1);
    void errand(() => {
      count(-1);
      here();
    }).then(() => count(-1));
  }

  private async chase(parcel: Parcel, target: Target | undefined, here: () => void): Promise<void> {
    const { res } = parcel;
    const deadline = performance.now() + this.leaseTime * PATIENCE_IN_LEASES;
    for (
      let pause = FIRST_PAUSE_MS;
      performance.now() < deadline;
      pause = Math.min(pause * 2, LONGEST_PAUSE_MS)
    ) {
      if (isGone(parcel)) return;
      if (target?.isHere()) return here();
      if (!this.mayPassOn(parcel)) return decline(res);
      const relay = this.roster.isLeaving;
      const place = relay || !target ? await this.successor() : await target.locate();
      if (isGone(parcel)) return;
      if (target?.isHere() || (place === 'nowhere' && !relay)) return here();
      if (place === 'nowhere') return refuseForNow(res, 'this replica is shutting down, and knows no other');
      if (place === 'unknown')
        return refuseForNow(res, 'the store is down, and no replica has what it names');
      if (place !== 'retry' && (await this.forward(parcel, place, relay ? 'relay' : 'owner'))) return;
      if (target) this.directory.forget(target.name);
      await sleep(pause);
    }
    if (!isGone(parcel)) refuseForNow(res, 'the replica that has what it names cannot be reached');
  }

  /** A replica that has only just started may not be on the roster yet. */
  private async successor(): Promise<Peer | 'nowhere'> {
    const known = this.roster.anyPeer();
    if (known) return known;
    await this.roster.refresh();
    return this.roster.anyPeer() ?? 'nowhere';
  }

  private forward(parcel: Parcel, peer: Peer, hop: Hop): Promise<boolean> {
    return new Promise((resolve) => {
      const forward = new Forward(parcel, (isHandled) => {
        this.standing.remove(entry);
        resolve(isHandled);
      });
      const entry = isStanding(parcel) ? this.standing.add(forward.stop) : undefined;
      forward.send(peer, hop);
    });
  }
}
