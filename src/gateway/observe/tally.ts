import type { CallEvent, MoorageEvent } from '../../events.js';
import { KNOWN_METHODS, type Outcome, outcomeOf } from './call-facts.js';

/** Upper bounds in milliseconds, from an answer out of the catalog to the default `callTimeout`. */
export const BOUNDS = [
  1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000, 3_600_000,
];

/** Stands for every server that is not in the config, and for every method that is not in the specification. */
const OTHER = '_OTHER';

export class Durations {
  /** One for each bound, and a last one for the rest. */
  readonly buckets: number[] = Array(BOUNDS.length + 1).fill(0);
  sum = 0;

  add(ms: number): void {
    let index = 0;
    while (index < BOUNDS.length && ms > (BOUNDS[index] as number)) index++;
    (this.buckets[index] as number)++;
    this.sum += ms;
  }
}

/** Counts by a key from a closed set. */
class Counts extends Map<string, number> {
  add(key: string): void {
    this.set(key, (this.get(key) ?? 0) + 1);
  }
}

class MethodTally {
  readonly durations = new Durations();
  readonly outcomes: Record<Outcome, number> = { ok: 0, tool_error: 0, error: 0, failed: 0, cancelled: 0 };
}

export class ServerTally {
  readonly methods = new Map<string, MethodTally>();
  readonly waits = new Durations();
  readonly failures = new Counts();
  readonly connectionsClosed = new Counts();
  readonly sessionsClosed = new Counts();
  connectionsOpened = 0;
  sessionsOpened = 0;
  sessionsReaped = 0;
  sessionsResumed = 0;
  statesLost = 0;
  eventsDropped = 0;

  method(name: string): MethodTally {
    const label = KNOWN_METHODS.has(name) ? name : OTHER;
    let tally = this.methods.get(label);
    if (!tally) {
      tally = new MethodTally();
      this.methods.set(label, tally);
    }
    return tally;
  }
}

/** Everything that metrics count, as plain numbers. Labels are put together only for a scrape. */
export class Tally {
  /** By label. No client can add one. */
  servers = new Map<string, ServerTally>();
  reloadsRejected = 0;

  /** A server that has left the config takes its series along. */
  keepFor(names: readonly string[]): void {
    const labels = [...names, '*', OTHER];
    this.servers = new Map(labels.map((label) => [label, this.servers.get(label) ?? new ServerTally()]));
  }

  labelOf(server: string): string {
    return this.servers.has(server) ? server : OTHER;
  }

  call(call: CallEvent): void {
    const server = this.of(call.server);
    const { methods } = server;
    const tally = methods.get(call.request.method) ?? server.method(call.request.method);
    tally.outcomes[outcomeOf(call)]++;
    tally.durations.add(call.duration);
    if (call.code !== undefined) server.failures.add(call.code);
  }

  wait(server: string, ms: number): void {
    this.of(server).waits.add(ms);
  }

  event(event: MoorageEvent): void {
    const server = this.of(event.server);
    if (event.type === 'connection.opened') server.connectionsOpened++;
    else if (event.type === 'connection.closed') server.connectionsClosed.add(event.reason);
    else if (event.type === 'session.opened') server.sessionsOpened++;
    else if (event.type === 'session.dormant') server.sessionsReaped++;
    else if (event.type === 'session.resumed') server.sessionsResumed++;
    else if (event.type === 'session.closed') server.sessionsClosed.add(event.reason);
    else if (event.type === 'state.lost') server.statesLost++;
    else if (event.type === 'events.dropped') server.eventsDropped += event.count;
    else if (event.type === 'config.rejected') this.reloadsRejected++;
  }

  private of(server: string): ServerTally {
    return this.servers.get(server) ?? (this.servers.get(OTHER) as ServerTally);
  }
}
