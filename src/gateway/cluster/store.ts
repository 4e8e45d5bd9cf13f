import { hash } from 'node:crypto';
import type { createClient } from '@redis/client';
import type { ReplicaSettings } from '../../config/replicas.js';
import { MoorageError } from '../../errors.js';
import type { Memo } from '../../session/memo.js';
import { BEAT, CLAIM, REPORT, RESIGN, WRITE } from './scripts.js';

const FORMAT_VERSION = 1;
/** How long a record outlives its last write. A dormant session is kept for a day. */
export const RECORD_LIFETIME_MS = 36 * 60 * 60 * 1000;

/** How to reach a replica. */
export interface Card {
  readonly id: string;
  readonly origin: string;
  /** What the others show to be let in. */
  readonly secret: string;
  readonly leaseTime: number;
  /** In PEM form, if it serves TLS. */
  readonly certificate?: string | undefined;
}

/** `behind`: it holds more than its records tell. `none`: it has no lease. */
export type Status = 'current' | 'behind' | 'leaving' | 'none';

export interface Listing {
  readonly card: Card;
  readonly status: Status;
  readonly leaseLeft: number;
}

export interface Taken {
  readonly outcome: 'taken';
  readonly from: string;
  readonly generation: number;
  readonly memo: Memo;
  /** The old owner may have gone on after it wrote this memo. */
  readonly isInDoubt: boolean;
}

export type Claim =
  | Taken
  | { readonly outcome: 'owned'; readonly owner: string }
  | { readonly outcome: 'missing' | 'ended' | 'unsure' };

/** Without a memo, what the record names ends with its owner. */
export interface StoredRecord {
  readonly name: string;
  readonly generation: number;
  readonly memo: Memo | undefined;
}

/** `bury` leaves a record with no owner and no memo, so that an earlier owner cannot bring it back. */
export type Action = 'keep' | 'bury' | 'remove';

type Client = ReturnType<typeof createClient>;

export async function loadClient(): Promise<typeof createClient> {
  try {
    return (await import('@redis/client')).createClient;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    const message =
      'Replicas need the package @redis/client. Install it beside moorage: npm install @redis/client@5';
    throw new MoorageError('CONFIG_INVALID', message, { cause });
  }
}

/** A name holds a session's id, which the store has no need to know. */
function keyOf(name: string): string {
  return `record:${hash('sha256', name, 'base64url')}`;
}

/** One connection to Valkey or Redis. Any failure closes it, and only `connect` opens it again. */
export class Store {
  private client: Client | undefined;
  private readonly prefix: string;

  constructor(
    private readonly create: typeof createClient,
    private readonly settings: ReplicaSettings,
    private readonly self: string,
  ) {
    this.prefix = `${settings.cluster}:v${FORMAT_VERSION}:`;
  }

  get isConnected(): boolean {
    return this.client?.isReady ?? false;
  }

  async connect(): Promise<void> {
    this.close();
    const url = this.settings.store.replace(/^valkey/, 'redis');
    const client = this.create({ url, disableOfflineQueue: true, socket: { reconnectStrategy: false } });
    // The commands that an error cuts off report it.
    this.client = client.on('error', () => {}) as Client;
    await this.watch(client.connect());
  }

  close(): void {
    if (this.client?.isOpen) this.client.destroy();
    this.client = undefined;
  }

  async beat(
    card: Card,
    isCurrent: boolean,
    isLeaving: boolean,
  ): Promise<{ wasKnown: boolean; others: Listing[] }> {
    const args = [
      JSON.stringify(card),
      Math.round(card.leaseTime),
      +isCurrent,
      +isLeaving,
      RECORD_LIFETIME_MS,
    ];
    const [known, ...rows] = await this.run<[number, ...[string, Status, number][]]>(BEAT, args);
    const others = rows.map(([card, status, leaseLeft]) => ({ card: JSON.parse(card), status, leaseLeft }));
    return { wasKnown: known === 1, others };
  }

  /** True if the replica is now struck off. */
  async report(id: string, isDead: boolean): Promise<boolean> {
    return (await this.run(REPORT, [id, +isDead, RECORD_LIFETIME_MS])) === 1;
  }

  async resign(): Promise<void> {
    await this.run(RESIGN, []);
  }

  /** With `first`, a missing record is made. */
  async claim(name: string, first?: Memo): Promise<Claim> {
    const args = [keyOf(name), first ? JSON.stringify(first) : '', RECORD_LIFETIME_MS];
    const [outcome, owner, generation, memo, doubt] = await this.run<
      [Claim['outcome'], string, number, string, number]
    >(CLAIM, args);
    if (outcome === 'owned') return { outcome, owner };
    if (outcome !== 'taken') return { outcome };
    return { outcome, from: owner, generation, memo: JSON.parse(memo), isInDoubt: doubt === 1 };
  }

  /** False if another replica has taken the record over. */
  async write({ name, generation, memo }: StoredRecord, action: Action): Promise<boolean> {
    const args = [keyOf(name), generation, memo ? JSON.stringify(memo) : '', action, RECORD_LIFETIME_MS];
    return (await this.run(WRITE, args)) === 1;
  }

  private async run<Reply>(script: string, args: readonly (string | number)[]): Promise<Reply> {
    const { client, prefix, self } = this;
    if (!client?.isReady) throw new Error('The connection to the store is closed');
    const options = { keys: [`${prefix}replicas`], arguments: [prefix, self, ...args.map(String)] };
    return (await this.watch(client.eval(script, options))) as Reply;
  }

  /** A store that hangs is as good as one that is down, and a new connection may reach its successor. */
  private async watch<T>(command: Promise<T>): Promise<T> {
    const { client } = this;
    let timer: NodeJS.Timeout | undefined;
    const expiry = new Promise<never>((_, reject) => {
      timer = setTimeout(
        () => reject(new Error('The store did not answer in time')),
        this.settings.leaseTime,
      );
    });
    try {
      return await Promise.race([command, expiry]);
    } catch (error) {
      if (this.client === client) this.close();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}
