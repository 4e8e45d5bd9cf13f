import { now } from '../time.js';
import type { Call, Fault, PromiseNumber, Story } from './facts.js';

/** For each promise. The rest are only counted. */
const MAX_EVIDENCE = 20;
/** So that one frequent symptom does not hide the others. */
const MAX_ALIKE = 3;

export type Table = 'outcomes' | 'faults' | 'fronts' | 'upstreams' | 'modes';

/** What a site held once its clients had gone. */
export interface Reading {
  readonly site: string;
  readonly heapBytes: number;
  readonly descriptors: number;
  readonly timers: readonly number[];
}

/** All that the report prints. */
export class Tally {
  readonly startedAt = now();
  readonly tables = new Map<Table, Map<string, number>>();
  readonly breaches = new Map<PromiseNumber, { count: number; evidence: string[] }>();
  readonly readings: Reading[] = [];
  clients = 0;
  calls = 0;
  eventsLost = 0;

  get evidence(): string[] {
    return [...this.breaches.values()].flatMap(({ evidence }) => evidence);
  }

  count(table: Table, key: string, amount = 1): void {
    const counts = this.tables.get(table) ?? new Map<string, number>();
    this.tables.set(table, counts.set(key, (counts.get(key) ?? 0) + amount));
  }

  cover({ who, calls }: Story): void {
    const made = calls.filter(({ method }) => method !== 'open').length;
    this.clients++;
    this.calls += made;
    this.count('fronts', `${who.front}, ${who.era}${who.isMerged ? ', merged' : ''}`, made);
    this.count('upstreams', who.server.upstream, made);
    this.count('modes', who.server.mode, made);
  }

  breach(promise: PromiseNumber, what: string, calls: readonly Call[], faults: readonly Fault[]): void {
    const found = this.breaches.get(promise) ?? { count: 0, evidence: [] };
    this.breaches.set(promise, found);
    found.count++;
    const title = calls[0] ? `${what}: ${calls[0].who.name}` : what;
    if (
      found.evidence.length === MAX_EVIDENCE ||
      found.evidence.filter((text) => text.startsWith(what)).length === MAX_ALIKE ||
      found.evidence.some((text) => text.startsWith(`${title}\n`))
    )
      return;
    const lines = [
      ...calls.slice(0, 1).map(({ who }) => JSON.stringify({ ...who, server: who.server.name })),
      ...calls.slice(0, 3).map((call) => this.#describe(call)),
      ...faults
        .slice(-8)
        .map(({ kind, from, until, peer }) => `fault ${kind}, ${this.#span(from, until)} ${peer ?? ''}`),
    ];
    found.evidence.push([title, ...lines, `noticed at ${this.#time(now())}`].join('\n    '));
  }

  #describe({ n, method, act, startedAt, endedAt, run, outcome, refusal }: Call): string {
    const ran = run ? `ran in ${run.peer} at ${this.#time(run.at)}` : 'no record of a run';
    const ending = JSON.stringify({ ...outcome, refusal }).slice(0, 600);
    return `call ${n}, ${method} ${act}, ${this.#span(startedAt, endedAt)}, ${ran}: ${ending}`;
  }

  #span(from: number, until: number): string {
    return `${this.#time(from)} to ${until === Infinity ? 'now' : this.#time(until)}`;
  }

  #time(at: number): string {
    return `${((at - this.startedAt) / 1000).toFixed(3)} s`;
  }
}
