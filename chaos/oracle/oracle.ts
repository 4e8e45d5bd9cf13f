import type { JournalReader, Run } from '../server/journal.js';
import { SERVER_FAULTS } from '../server/script.js';
import { now } from '../time.js';
import { excuseFor, NOTICE_MS, overflowed } from './excuses.js';
import type { Call, Fault, PromiseNumber, Story } from './facts.js';
import { needlessLosses, silentLoss } from './state.js';
import { Tally } from './tally.js';

/** Longer than any client lives. */
const FAULT_MEMORY_MS = 180_000;
/** A call that has been judged keeps one byte, until this many later calls have been made. */
const REMEMBERED_CALLS = 1 << 24;
const RAN = 1;
const NOT_SENT = 2;

/** Holds what clients saw against what servers recorded and which faults were injected. */
export class Oracle {
  readonly tally = new Tally();
  /** The calls that have not been judged, and the faults among them that may still run. */
  readonly #calls = new Map<number, Call>();
  readonly #marks = new Uint8Array(REMEMBERED_CALLS);
  #faults: Fault[] = [];
  #lastNumber = 0;

  constructor(readonly journal: JournalReader) {}

  get callsMade(): number {
    return this.#lastNumber;
  }

  begin(fields: Pick<Call, 'who' | 'method' | 'act' | 'ms' | 'steps'>): Call {
    const { name: client, tenant } = fields.who;
    const open = { endedAt: Infinity, outcome: undefined, heard: 0, refusal: undefined, run: undefined };
    const call: Call = { n: ++this.#lastNumber, client, tenant, startedAt: now(), ...fields, ...open };
    this.#calls.set(call.n, call);
    this.#marks[call.n % REMEMBERED_CALLS] = 0;
    return call;
  }

  inject(fault: Fault): void {
    this.#faults.push(fault);
    this.tally.count('faults', fault.kind);
  }

  /** Notes a fault that lasts as long as `work`. */
  async during(fault: Omit<Fault, 'from' | 'until'>, work: () => unknown): Promise<void> {
    const lasting = { ...fault, from: now(), until: Infinity };
    this.inject(lasting);
    await work();
    lasting.until = now();
  }

  breach(promise: PromiseNumber, what: string, ...calls: Call[]): void {
    const [first] = calls;
    this.tally.breach(promise, what, calls, first ? this.#faultsAround(first) : []);
  }

  /** Takes in all that the servers have recorded so far. */
  catchUp(): void {
    for (const run of this.journal.read()) this.#ran(run);
    const horizon = now() - FAULT_MEMORY_MS;
    this.#faults = this.#faults.filter(({ until }) => until > horizon);
    for (const call of this.#calls.values()) {
      if (call.startedAt > horizon) break;
      if (call.outcome) this.#calls.delete(call.n);
    }
  }

  /** Judges a client that has left. Each of its calls has an outcome. */
  judge(story: Story): void {
    this.catchUp();
    const faults = this.#faultsAround(story.calls[0] as Call);
    for (const call of story.calls) {
      this.#judgeCall(call, faults, story);
      if (call.run || call.act !== 'crash') this.#calls.delete(call.n);
    }
    for (const call of needlessLosses(story, faults)) {
      const before = story.calls.slice(0, story.calls.indexOf(call)).slice(-3);
      this.breach(1, 'A client lost its state for no reason', call, ...before);
    }
    const loss = silentLoss(story);
    if (loss) this.breach(5, 'A client lost its state, and was not told', loss.write, loss.later);
    this.#judgeGaps(story, faults);
    this.tally.cover(story);
  }

  #ran(run: Run): void {
    const call = this.#calls.get(run.n);
    const known = call ? [call] : [];
    const mark = this.#marks[run.n % REMEMBERED_CALLS];
    this.#marks[run.n % REMEMBERED_CALLS] = RAN;
    if (mark === RAN) this.breach(4, `Call ${run.n} ran again, in ${run.peer}`, ...known);
    if (mark === NOT_SENT) this.breach(4, `Call ${run.n} failed as not sent, and then ran in ${run.peer}`);
    if (!call) return;
    call.run = run;
    const { site, server, tenant } = call.who;
    if (run.firstTenant !== tenant) this.breach(3, `A call ran in a connection of ${run.firstTenant}`, call);
    const kind = SERVER_FAULTS.find((fault) => fault === run.act);
    if (kind)
      this.inject({ kind, site, server: server.name, tenant, peer: run.peer, from: run.at, until: run.at });
  }

  #judgeCall(call: Call, faults: readonly Fault[], story: Story): void {
    const { outcome } = call;
    if (outcome?.kind === 'failed') {
      if (outcome.isNotSent && call.run) this.breach(4, 'A call that failed as not sent has run', call);
      else if (outcome.isNotSent) this.#marks[call.n % REMEMBERED_CALLS] = NOT_SENT;
      const excuse = excuseFor(call, outcome, faults, story);
      if (!excuse && outcome.code !== 'STATE_LOST') this.breach(1, 'No fault excuses this failure', call);
      this.tally.count('outcomes', excuse ? `${outcome.code}, by ${excuse.kind}` : outcome.code);
    } else if (call.method !== 'open') {
      const isAnswered = outcome?.kind === 'result' || outcome?.kind === 'error';
      if (isAnswered && !call.run) this.breach(3, 'A call that no server ran has an answer', call);
      if (call.refusal && !mayGoUnanswered(call, faults)) this.breach(1, 'A question was refused', call);
      this.tally.count('outcomes', `${outcome?.kind}`);
    }
  }

  /** Progress may be lost only by a client that was not reading, and that client is told how much. */
  #judgeGaps(story: Story, faults: readonly Fault[]): void {
    const short = story.calls.filter(
      ({ outcome, heard, steps }) => outcome?.kind === 'result' && heard < steps,
    );
    const lost = short.reduce((sum, { steps, heard }) => sum + steps - heard, 0);
    if (lost > story.toldLost)
      this.breach(5, `A client lost ${lost} events, and was told of ${story.toldLost}`, ...short);
    else if (lost > 0 && !faults.some((fault) => dropsEvents(fault, story)))
      this.breach(5, `A client that was reading lost ${lost} events`, ...short);
    this.tally.eventsLost += lost;
  }

  /** The faults that could have touched this call's client, from this call on. */
  #faultsAround({ who, startedAt }: Call): Fault[] {
    return this.#faults.filter(
      ({ site, server, client, tenant, peer, until }) =>
        site === who.site &&
        (server ?? who.server.name) === who.server.name &&
        (client ?? who.name) === who.name &&
        (tenant ?? who.tenant) === who.tenant &&
        until > startedAt - (peer || who.front === 'connect' ? NOTICE_MS : 0),
    );
  }
}

function dropsEvents(fault: Fault, story: Story): boolean {
  return fault.kind === 'away' || (['stall', 'blip'].includes(fault.kind) && overflowed(story, fault));
}

/** A shared legacy server's question is refused if it cannot be traced to one session. */
function mayGoUnanswered({ who, endedAt }: Call, faults: readonly Fault[]): boolean {
  const kinds = ['stall', 'blip', 'away', 'forget', 'crash'];
  return who.tenant !== who.name || faults.some(({ kind, from }) => kinds.includes(kind) && from <= endedAt);
}
