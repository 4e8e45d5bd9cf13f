import { randomBytes, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Server as HttpServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReplicaSettings } from '../../config/replicas.js';
import type { GatewaySettings } from '../../config/types.js';
import { MoorageError, messageOf } from '../../errors.js';
import type { Core } from '../../session/core.js';
import type { Timer } from '../../time.js';
import { ClosingPort } from './closing-port.js';
import { Courier } from './courier.js';
import { Directory } from './directory.js';
import { HeldScopes } from './held-scopes.js';
import { HeldSessions } from './held-sessions.js';
import { Ledger } from './ledger.js';
import { Placement } from './placement.js';
import { Roster } from './roster.js';
import { type Card, loadClient, RECORD_LIFETIME_MS, Store } from './store.js';

const SWEEP_MS = 60_000;

/** The first certificate of the chain. Trusting its issuer would let in all else that it has signed. */
function certificateOf({ tls }: GatewaySettings): string | undefined {
  return tls && new X509Certificate(readFileSync(tls.certFile)).toString();
}

function addressFor({ address }: ReplicaSettings, host: string): string {
  if (address !== undefined) return address;
  if (host !== '0.0.0.0' && host !== '::') return host.includes(':') ? `[${host}]` : host;
  throw new MoorageError(
    'CONFIG_INVALID',
    `A replica that listens on ${host} must say where the others reach it. Set MOORAGE_REPLICA_ADDRESS to this machine's address`,
  );
}

/** A gateway's membership of a cluster, from joining it to leaving it. */
export class Cluster {
  readonly placement: Placement;
  private readonly ledger: Ledger;
  private readonly roster: Roster;
  private readonly courier: Courier;
  private readonly sessions: HeldSessions;
  private readonly scopes: HeldScopes;
  private origin = '';
  private certificate: string | undefined;
  private timers: Timer[] = [];
  private handedOver: Promise<void> | undefined;
  private port: ClosingPort | undefined;
  private announcedAt = 0;

  static async create(core: Core, settings: ReplicaSettings, host: string): Promise<Cluster> {
    const address = addressFor(settings, host);
    return new Cluster(core, settings, address, await loadClient());
  }

  private constructor(
    private readonly core: Core,
    private readonly settings: ReplicaSettings,
    private readonly address: string,
    createClient: Awaited<ReturnType<typeof loadClient>>,
  ) {
    const { leaseTime } = settings;
    const id = randomBytes(8).toString('hex');
    const secret = randomBytes(32).toString('base64url');
    const card = (): Card => ({ id, secret, leaseTime, origin: this.origin, certificate: this.certificate });
    const store = new Store(createClient, settings, id);
    this.ledger = new Ledger(store);
    this.roster = new Roster(store, this.ledger, core.servers.events, card, leaseTime);
    const directory = new Directory(store, this.roster, this.ledger);
    this.courier = new Courier(this.roster, directory, leaseTime);
    this.sessions = new HeldSessions(core, this.ledger, this.roster);
    this.scopes = new HeldScopes(core.servers, this.ledger);
    const { roster, courier, sessions, scopes } = this;
    this.placement = new Placement({ core, card, roster, directory, courier, sessions, scopes }, id, secret);
  }

  /** Throws if the store cannot be used. Later outages pass by themselves. */
  async join(http: HttpServer): Promise<void> {
    this.certificate = certificateOf(this.core.config.gateway);
    this.core.followers.push(({ gateway }) => {
      const renewed = certificateOf(gateway);
      return () => {
        this.certificate = renewed;
      };
    });
    const port = /:\d+$/.test(this.address) ? '' : `:${(http.address() as AddressInfo).port}`;
    this.origin = `${this.certificate ? 'https' : 'http'}://${this.address}${port}`;
    try {
      await this.roster.join();
    } catch (error) {
      await this.roster.resign();
      const { host } = new URL(this.settings.store);
      const reason = messageOf(error) || (error as NodeJS.ErrnoException).code;
      throw new MoorageError('UNREACHABLE', `Cannot use the store at ${host}: ${reason}`);
    }
    this.timers = [
      setInterval(() => this.scopes.sweep(), SWEEP_MS).unref(),
      setInterval(() => this.ledger.rewriteAll(false), RECORD_LIFETIME_MS / 6).unref(),
    ];
  }

  /** From this call on, new work is passed to the others. It resolves once they may take what this replica owned. */
  handOver(): Promise<void> {
    this.handedOver ??= (async () => {
      for (const timer of this.timers) clearInterval(timer);
      this.roster.isLeaving = true;
      this.sessions.handOver();
      this.scopes.handOver();
      await this.ledger.flush();
      this.roster.hasHandedOver = true;
      await this.roster.refresh();
      this.announcedAt = performance.now();
    })();
    return this.handedOver;
  }

  /** Closes the port without failing a request, and waits until `deadline` for those that it has passed on. */
  async leave(http: HttpServer, deadline: number): Promise<void> {
    const lull = this.roster.interval * 1.5;
    // By then the others have seen the leave on their own heartbeats, and open no more connections.
    await sleep(Math.max(0, Math.min(this.announcedAt + lull, deadline) - performance.now()));
    this.port ??= new ClosingPort(http);
    await this.port.closed;
    this.endStreams();
    await this.port.settled(lull, deadline, () => this.courier.underway > 0);
    this.endStreams();
    await this.roster.resign();
  }

  private endStreams(): void {
    for (const end of [...this.courier.standing]) end();
  }
}
