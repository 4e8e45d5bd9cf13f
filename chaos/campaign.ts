import { descendantsOf, isAlive } from '../test/support/processes.js';
import { Client } from './client/client.js';
import { identities } from './client/identity.js';
import { Visit } from './client/visit.js';
import type { Identity, SiteFault } from './oracle/facts.js';
import type { Oracle } from './oracle/oracle.js';
import type { Random } from './random.js';
import type { RemoteServers } from './server/remote.js';
import { SERVERS } from './servers.js';
import { Leftovers, listed, REAP_MS } from './site/leftovers.js';
import type { Site } from './site/site.js';
import { now, outlast, sleep } from './time.js';

/** The longest that a site goes between two looks at what it holds. */
const ROUND_MS = 60_000;

export interface Plan {
  readonly site: Site;
  /** How many clients it has at once. */
  readonly lanes: number;
  /** A site that gets none lives through the whole run, and is watched for growth. */
  readonly signals: readonly ('sigkill' | 'sigterm')[];
}

export interface Conditions {
  readonly oracle: Oracle;
  readonly remote: RemoteServers;
  readonly milliseconds: number;
  isAhead(): boolean;
  isCalledOff(): boolean;
}

/** All that happens to one site: rounds of clients and faults, each followed by a lull. */
export class Campaign {
  readonly #site: Site;
  readonly #oracle: Oracle;
  readonly #leftovers: Leftovers;
  readonly #nextIdentity: () => Identity;
  readonly #nextFault: () => SiteFault;
  readonly #nextSignal: () => 'sigkill' | 'sigterm';
  readonly #visitors = new Set<Identity>();
  readonly #reapings = new Set<Promise<void>>();
  #roundEndsAt = 0;
  #isReplacing = false;

  constructor(
    readonly plan: Plan,
    readonly random: Random,
    readonly conditions: Conditions,
  ) {
    const { site } = plan;
    this.#site = site;
    this.#oracle = conditions.oracle;
    this.#leftovers = new Leftovers(site, conditions.remote, conditions.oracle);
    this.#nextIdentity = identities(site.name, site.fronts, random.fork('clients'));
    this.#nextFault = random.fork('faults').deck(site.faults);
    this.#nextSignal = random.fork('signals').deck(plan.signals);
  }

  async run(): Promise<void> {
    const { plan, conditions } = this;
    const isLasting = plan.signals.length === 0;
    await this.#start();
    if (isLasting) await this.#leftovers.measureFresh();
    const startedAt = now();
    // Growth shows only between two lulls.
    const rounds = Math.max(isLasting ? 2 : 1, Math.ceil(conditions.milliseconds / ROUND_MS));
    for (let round = 1; round <= rounds && !conditions.isCalledOff(); round++) {
      const share = conditions.milliseconds / rounds;
      this.#roundEndsAt = Math.max(startedAt + round * share, now() + share / 2);
      await Promise.all([this.#meddle(), ...Array.from({ length: plan.lanes }, () => this.#lane())]);
      await Promise.all(this.#reapings);
      if (!conditions.isCalledOff()) await this.#leftovers.judge();
    }
  }

  get #isClosing(): boolean {
    return now() >= this.#roundEndsAt || this.conditions.isCalledOff();
  }

  async #start(): Promise<void> {
    const site = this.#site;
    await site.start();
    void site.host?.exited.then((how) => this.#isReplacing || this.#oracle.breach(1, `${site.name} ${how}`));
  }

  async #lane(): Promise<void> {
    const site = this.#site;
    while (!this.#isClosing) {
      if (this.#isReplacing && site.host) {
        await sleep(50);
        continue;
      }
      const who = this.#nextIdentity();
      const client = new Client(who, this.#oracle, (ear) => site.wireFor(who, ear));
      this.#visitors.add(who);
      await new Visit(client, this.random.fork(who.name), {
        isClosing: () => this.#isClosing,
        isAhead: this.conditions.isAhead,
        endSession: site.operate && (async (label) => site.operate?.('DELETE', `sessions/${label}`)),
      }).run();
      this.#visitors.delete(who);
    }
  }

  async #meddle(): Promise<void> {
    const { random, plan } = this;
    const nextDeath = (): number =>
      plan.signals.length > 0 ? now() + random.between(4000, 14_000) : Infinity;
    for (let diesAt = nextDeath(); ; ) {
      await sleep(random.between(300, 1500));
      if (this.#isClosing) return;
      if (now() < diesAt) {
        const busy = [...this.#visitors].map(({ server }) => server);
        await this.#disturb(this.#nextFault(), random.pick([...busy, random.pick(SERVERS)]).name);
      } else {
        await this.#replace(this.#nextSignal());
        diesAt = nextDeath();
      }
    }
  }

  #disturb(kind: SiteFault, server: string): Promise<void> {
    const site = this.#site;
    return this.#oracle.during({ kind, site: site.name, server }, async () => {
      if (kind === 'bad-config') {
        site.writeConfig('{ "mcpServers": ');
        await site.reload();
        site.writeConfig();
      } else if (kind === 'reload') {
        site.change(server);
        await site.reload();
      } else {
        await site.operate?.('POST', `servers/${server}/${kind}`);
        if (kind === 'pause') await sleep(600).then(() => site.operate?.('POST', `servers/${server}/resume`));
      }
    });
  }

  /** Ends Moorage's process, sees that its servers follow, and starts another. */
  async #replace(kind: 'sigkill' | 'sigterm'): Promise<void> {
    const site = this.#site;
    const { remote } = this.conditions;
    const { pid } = site;
    if (pid === undefined) return;
    this.#isReplacing = true;
    const tree = [...new Set([...descendantsOf(pid), ...site.serverProcesses()])];
    await this.#oracle.during({ kind, site: site.name }, async () => {
      process.kill(pid, kind.toUpperCase());
      if (await outlast(4 * REAP_MS, () => listed([pid].filter(isAlive))))
        this.#oracle.breach(2, `${site.name} did not stop on ${kind}`);
    });
    const reaping = outlast(REAP_MS, () => listed(tree.filter(isAlive))).then((left) => {
      if (left) this.#oracle.breach(2, `The ${kind} of ${site.name} left ${left}`);
      this.#reapings.delete(reaping);
    });
    this.#reapings.add(reaping);
    // By the end of this pause, the last requests of the dead process have been read.
    await Promise.all([this.#start(), sleep(500)]);
    // A remote session gets no DELETE after a SIGKILL.
    if (kind === 'sigkill') for (const id of remote.sessionsOf(site.name)) remote.excuse(id);
    this.#isReplacing = false;
  }
}
