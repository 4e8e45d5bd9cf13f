import { Counter, collectDefaultMetrics, Gauge, type Metric, Registry } from 'prom-client';
import type { Limits } from '../../config/team.js';
import { CLOSE_REASONS } from '../../events.js';
import type { Core } from '../../session/core.js';
import { VERSION } from '../../version.js';
import type { Account } from '../limits/account.js';
import { BOUNDS, type Durations, type ServerTally, type Tally } from './tally.js';

export const CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

type Labels = Record<string, string>;
type Row<Value = number> = readonly [Labels, Value];

/** Node's own figures. Their monitors cannot be stopped, so all gateways of a process share one set. */
const processMetrics = new Registry();
collectDefaultMetrics({ register: processMetrics });

/** The metrics of one scrape. */
class Sheet {
  readonly registry = Registry.merge([processMetrics]);

  counter(name: string, help: string, rows: readonly Row[]): void {
    this.fill(new Counter(this.describe(name, help, rows)), rows);
  }

  gauge(name: string, help: string, rows: readonly Row[]): void {
    this.fill(new Gauge(this.describe(name, help, rows)), rows);
  }

  /** prom-client's own histogram takes one observation at a time, and hashes the labels for each. */
  histogram(shortName: string, help: string, rows: readonly Row<Durations>[]): void {
    const name = `moorage_${shortName}`;
    const values = rows.flatMap(([labels, { buckets, sum }]) => {
      let count = 0;
      const cumulative = buckets.map((inBucket, index) => {
        const bound = BOUNDS[index];
        count += inBucket;
        const le = bound === undefined ? '+Inf' : bound / 1000;
        return { metricName: `${name}_bucket`, labels: { ...labels, le }, value: count };
      });
      return [
        ...cumulative,
        { metricName: `${name}_sum`, labels, value: sum / 1000 },
        { metricName: `${name}_count`, labels, value: count },
      ];
    });
    const metric = { name, get: () => ({ name, help, type: 'histogram', values }) };
    this.registry.registerMetric(metric as unknown as Metric);
  }

  private describe(name: string, help: string, rows: readonly Row[]) {
    const labelNames = Object.keys(rows[0]?.[0] ?? {});
    return { name: `moorage_${name}`, help, labelNames, registers: [this.registry] };
  }

  /** Rows with equal labels add up. */
  private fill(metric: Counter | Gauge, rows: readonly Row[]): void {
    metric.remove({});
    for (const [labels, value] of rows) metric.inc(labels, value);
  }
}

function addCounts(sheet: Sheet, tally: Tally): void {
  const servers = [...tally.servers];
  const total = (pick: (counts: ServerTally) => number): Row[] =>
    servers.map(([server, counts]) => [{ server }, pick(counts)]);
  const by = (label: string, pick: (counts: ServerTally) => Iterable<[string, number]>): Row[] =>
    servers.flatMap(([server, counts]) =>
      [...pick(counts)].map(([key, n]): Row => [{ server, [label]: key }, n]),
    );
  const methods = servers.flatMap(([server, { methods }]) =>
    [...methods].map(([method, counts]) => ({ labels: { server, method }, ...counts })),
  );
  // A series that is there from the start shows its first increase too.
  const noCloses = Object.keys(CLOSE_REASONS).map((reason): [string, number] => [reason, 0]);

  sheet.counter(
    'calls_total',
    "Clients' requests that have ended.",
    methods.flatMap(({ labels, outcomes }) =>
      Object.entries(outcomes).map(([outcome, n]): Row => [{ ...labels, outcome }, n]),
    ),
  );
  sheet.histogram(
    'call_duration_seconds',
    'From a request to its end, waits included.',
    methods.map(({ labels, durations }) => [labels, durations]),
  );
  sheet.counter(
    'call_failures_total',
    "Calls that ended with an error of Moorage's.",
    by('code', (s) => s.failures),
  );
  sheet.histogram(
    'lease_wait_seconds',
    'Waits for a start, a place or a turn. A lease that was granted at once is not counted.',
    servers.map(([server, { waits }]) => [{ server }, waits]),
  );
  sheet.counter(
    'connections_opened_total',
    'Connections opened.',
    total((s) => s.connectionsOpened),
  );
  sheet.counter(
    'connections_closed_total',
    'Connections closed.',
    by('reason', (s) => [...noCloses, ...s.connectionsClosed]),
  );
  sheet.counter(
    'state_lost_total',
    'Connections that closed with private state.',
    total((s) => s.statesLost),
  );
  sheet.counter(
    'sessions_opened_total',
    'Sessions opened.',
    total((s) => s.sessionsOpened),
  );
  sheet.counter(
    'sessions_reaped_total',
    'Sessions whose client was away for too long.',
    total((s) => s.sessionsReaped),
  );
  sheet.counter(
    'sessions_resumed_total',
    'Dormant sessions whose client came back.',
    total((s) => s.sessionsResumed),
  );
  sheet.counter(
    'sessions_closed_total',
    'Sessions that ended for good.',
    by('reason', (s) => s.sessionsClosed),
  );
  sheet.counter(
    'events_dropped_total',
    "Events dropped from clients' backlogs.",
    total((s) => s.eventsDropped),
  );
  sheet.counter('reloads_rejected_total', 'Configs that were turned down.', [[{}, tally.reloadsRejected]]);
}

function addLevels(sheet: Sheet, tally: Tally, { servers, sessions }: Core): void {
  const connections: Row[] = [];
  const leases: Row[] = [];
  for (const { name, pool } of servers.running) {
    const server = tally.labelOf(name);
    const states = { starting: 0, busy: 0, idle: 0, closing: 0 };
    for (const { state } of pool.connections) if (state !== 'closed') states[state]++;
    for (const [state, n] of Object.entries(states)) connections.push([{ server, state }, n]);

    const none = { call: 0, task: 0, control: 0, pin: 0, session: 0 };
    const kinds = { held: { ...none }, waiting: { ...none } };
    for (const { state, kind } of pool.leases()) if (state !== 'over') kinds[state][kind]++;
    for (const [state, counts] of Object.entries(kinds))
      for (const [kind, n] of Object.entries(counts)) leases.push([{ server, kind, state }, n]);
  }
  sheet.gauge('connections', 'Connections that are not closed.', connections);
  sheet.gauge(
    'max_connections',
    "The server's maxConnections.",
    servers.all.map(({ name, settings }) => [{ server: name }, settings.maxConnections]),
  );
  sheet.gauge('leases', 'Leases that are held or wait.', leases);
  sheet.gauge(
    'sessions',
    'Sessions that have not ended.',
    Object.entries(sessions.counts).map(([state, n]) => [{ state }, n]),
  );
  sheet.gauge('ready', '1 until the gateway begins to drain.', [[{}, Number(!servers.isClosed)]]);
}

function addLimits(sheet: Sheet, { limits, refusals, bytes }: Account): void {
  const names = Object.keys(limits) as (keyof Limits)[];
  sheet.counter(
    'limit_refusals_total',
    'Requests that were turned away at a limit.',
    (['total', 'principal'] as const).flatMap((of) =>
      names.map((limit): Row => [{ limit, of }, refusals?.[of][limit] ?? 0]),
    ),
  );
  sheet.gauge('buffered_bytes', 'Request bodies, running calls and backlogs together.', [[{}, bytes]]);
}

/** The text of one scrape. `droppedLines` is by the log that lost them. */
export function scrape(
  tally: Tally,
  core: Core,
  total: Account,
  droppedLines: Readonly<Record<string, number>>,
): Promise<string> {
  const sheet = new Sheet();
  addCounts(sheet, tally);
  addLevels(sheet, tally, core);
  addLimits(sheet, total);
  sheet.counter(
    'log_lines_dropped_total',
    'Lines that could not be written.',
    Object.entries(droppedLines).map(([log, n]) => [{ log }, n]),
  );
  sheet.gauge('build_info', "Moorage's version.", [[{ version: VERSION }, 1]]);
  return sheet.registry.metrics();
}
