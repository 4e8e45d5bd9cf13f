import type { ClientFault } from '../oracle/facts.js';
import type { Random } from '../random.js';
import { type Act, UNKNOWN_METHOD } from '../server/script.js';
import { SETTINGS, type Upstream } from '../servers.js';
import { now, sleep } from '../time.js';
import type { Client, Open } from './client.js';
import { payloadFor } from './payloads.js';

/** Past every timer that can hold a call up, with room for a busy machine. */
const PATIENCE_MS = 60_000;
const FLOOD_STEPS = 500;

const PROCESS_FAULTS: Act[] = ['crash', 'freeze', 'noise'];
const FAULTS_OF: Record<Upstream, Act[]> = {
  'stdio-legacy': PROCESS_FAULTS,
  'stdio-modern': PROCESS_FAULTS,
  stubborn: PROCESS_FAULTS,
  'http-legacy': ['crash', 'sever', 'http-500', 'forget'],
  'http-modern': ['sever', 'http-500'],
  sse: ['crash'],
};

export interface Surroundings {
  /** Whether clients should finish what they have begun, and leave. */
  isClosing(): boolean;
  /** Whether the run has made all the calls that its rate allows so far. */
  isAhead(): boolean;
  endSession: ((label: string) => Promise<unknown>) | undefined;
}

/** The life of one client: a few seconds of quick calls, with one mishap after another beside them. */
export class Visit {
  #endsAt = Infinity;
  #isResting = false;

  constructor(
    readonly client: Client,
    readonly random: Random,
    readonly around: Surroundings,
  ) {}

  async run(): Promise<void> {
    const { client } = this;
    const patience = new AbortController();
    const overdue = sleep(PATIENCE_MS, true, { signal: patience.signal });
    if (await Promise.race([this.#live(), overdue])) {
      const open = client.openCalls;
      if (open.length > 0) client.oracle.breach(5, 'A call got no outcome', ...open);
      else client.oracle.breach(2, 'A client could not come or go', ...client.story.calls);
    }
    patience.abort();
    client.vanish();
    client.oracle.judge(client.story);
  }

  get #goesOn(): boolean {
    return !this.client.isOver && !this.around.isClosing() && now() < this.#endsAt;
  }

  async #live(): Promise<void> {
    const { client, random } = this;
    await this.#absent(undefined, () => client.open());
    // The visit counts from the first answer, however long the server takes to start.
    if (random.chance(80) && !client.isOver) await this.#call('echo').done;
    this.#endsAt = now() + random.between(1500, random.pick([4000, 4000, 12_000]));
    // With no worker, nothing but the mishaps' own calls keeps the timers from running out.
    const workers = Array.from({ length: random.pick([0, 1, 4, 8, 16]) }, (_, index) =>
      this.#work(random.fork(index)),
    );
    while (this.#goesOn) await this.#mishap().then(() => sleep(random.between(100, 600)));
    if (!client.isOver && random.chance(40)) {
      this.#call(random.pick(['slow', 'hang', 'ask']), 1000);
      await sleep(random.between(0, 50));
      await this.#during('vanish', () => client.vanish());
    }
    await Promise.all(workers);
    if (!client.isOver) await client.wire.leave?.();
  }

  async #work(random: Random): Promise<void> {
    while (this.#goesOn) {
      if (this.#isResting || this.around.isAhead()) await sleep(random.between(10, 40));
      else
        await this.#call(random.chance(90) ? 'echo' : random.pick(['error', 'log', 'log', 'ask']), 0, random)
          .done;
    }
  }

  #call(wanted: Act, ms = 0, random = this.random): Open {
    const { who } = this.client;
    // One question would end the sharing of a legacy server for good, so two of them never ask.
    const mayAsk = who.server.mode !== 'shared' || !['stdio-legacy', 'sse'].includes(who.server.upstream);
    const isNobody = who.front === 'library-call' && who.scope === undefined;
    const act = wanted === 'ask' && (!mayAsk || isNobody) ? 'echo' : wanted;
    const reports = act === 'slow' || (act === 'echo' && random.chance(10));
    const steps = act === 'flood' ? FLOOD_STEPS : reports ? 3 : 0;
    const method = act === 'echo' && !who.isMerged && random.chance(3) ? UNKNOWN_METHOD : 'tools/call';
    return this.client.call({ method, act, ms, steps }, payloadFor(random, who.front.startsWith('library')));
  }

  async #mishap(): Promise<unknown> {
    const { client, random } = this;
    const { wire, who } = client;
    const roll = random.between(0, 100);
    if (roll < 15)
      return this.#call(random.pick(FAULTS_OF[who.server.upstream]), random.between(200, 1200)).done;
    if (roll < 16) return this.#call('hang').done;
    if (roll < 19) return this.#call('flood').done;
    if (roll < 30) return this.#cancel();
    if (roll < 42) return this.#rest();
    if (roll < 48 && wire.setReading) return this.#stall();
    if (roll < 70 && wire.drop) return this.#dropStreams();
    const { endSession } = this.around;
    if (roll > 96 && endSession && wire.label)
      return this.#during('end-session', () => endSession(`${wire.label}`));
    return Promise.all([this.#call('slow', random.between(300, 2000)).done, this.#call('echo').done]);
  }

  async #cancel(): Promise<void> {
    const open = this.#call(this.random.pick(['hang', 'slow', 'ask']), 200);
    await sleep(this.random.between(0, 300));
    if (!open.call.outcome) await this.#during('cancel', () => this.client.cancel(open));
  }

  async #rest(): Promise<void> {
    this.#isResting = true;
    await this.#during('rest', () => sleep(this.random.between(300, 2000)));
    this.#isResting = false;
    await this.#call('echo').done;
  }

  /** A consumer counts as not reading after three seconds. */
  async #stall(): Promise<void> {
    const { wire } = this.client;
    await this.#during('stall', async () => {
      wire.setReading?.(false);
      const flood = this.#call('flood');
      await sleep(this.random.pick([300, 1500, 4000]));
      wire.setReading?.(true);
      await flood.done;
    });
  }

  async #dropStreams(): Promise<void> {
    const { client, random } = this;
    const slow = this.#call('slow', random.between(500, 2500));
    await sleep(random.between(0, 700));
    const flood = random.chance(10) ? this.#call('flood') : undefined;
    await sleep(random.between(0, 30));
    if (client.isOver) return;
    this.#isResting = random.chance(70);
    await this.#absent('blip', async () => {
      const resume = client.wire.drop?.();
      await sleep(random.chance(70) ? random.between(0, 400) : random.between(1100, 2200));
      await resume?.();
    });
    this.#isResting = false;
    await Promise.all([slow.done, flood?.done]);
  }

  /** Times work that leaves the session without a stream. On a busy machine, any of it can outlast the grace. */
  async #absent(ifBrief: ClientFault | undefined, work: () => Promise<void>): Promise<void> {
    const { oracle, who, wire } = this.client;
    const from = now();
    await work();
    const isLong = now() - from >= 0.9 * SETTINGS.detachGrace;
    const kind = isLong && (ifBrief || wire.open) && wire.drop ? 'away' : ifBrief;
    if (kind) oracle.inject({ kind, site: who.site, client: who.name, from, until: now() });
  }

  #during(kind: ClientFault, work: () => unknown): Promise<void> {
    const { oracle, who } = this.client;
    return oracle.during({ kind, site: who.site, client: who.name }, work);
  }
}
