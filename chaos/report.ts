import { PROMISES, type PromiseNumber } from './oracle/facts.js';
import type { Table, Tally } from './oracle/tally.js';
import { mib } from './site/leftovers.js';
import { now } from './time.js';

const TITLES: Record<Table, string> = {
  fronts: 'Calls by front',
  upstreams: 'Calls by upstream',
  modes: 'Calls by mode',
  outcomes: 'Outcomes',
  faults: 'Faults',
};

const number = (value: number): string => value.toLocaleString('en-US');

export function headline({ startedAt, calls, clients, tables }: Tally): string {
  const faults = [...(tables.get('faults')?.values() ?? [])].reduce((sum, count) => sum + count, 0);
  const seconds = Math.round((now() - startedAt) / 1000);
  return `${number(calls)} calls by ${number(clients)} clients, and ${number(faults)} faults, in ${seconds} s`;
}

function tables(tally: Tally): string[] {
  return Object.entries(TITLES).flatMap(([table, title]) => {
    const rows = [...(tally.tables.get(table as Table) ?? [])].sort(([a], [b]) => a.localeCompare(b));
    return ['', title, ...rows.map(([key, count]) => `  ${key.padEnd(36)}${number(count).padStart(11)}`)];
  });
}

function lulls({ readings }: Tally): string[] {
  return [...new Set(readings.map(({ site }) => site))].flatMap((name) => {
    const own = readings.filter(({ site }) => site === name);
    return [
      '',
      `What ${name} held in each lull`,
      `  heap         ${own.map(({ heapBytes }) => mib(heapBytes)).join(', ')}`,
      `  descriptors  ${own.map(({ descriptors }) => descriptors).join(', ')}`,
      `  timers       ${own.map(({ timers }) => timers.length).join(', ')}`,
    ];
  });
}

function verdicts({ breaches }: Tally): string[] {
  return Object.entries(PROMISES).flatMap(([key, title]) => {
    const found = breaches.get(Number(key) as PromiseNumber);
    if (!found) return `Promise ${key} ${breaches.size > 0 ? 'not seen broken' : 'held'}: ${title}`;
    const times = found.count === 1 ? 'once' : `${number(found.count)} times`;
    return [`Promise ${key} BROKEN ${times}: ${title}`, ...found.evidence.map((text) => `  ${text}`)];
  });
}

export function report(tally: Tally): string {
  const lost = `Events dropped for clients that were not reading: ${number(tally.eventsLost)}`;
  return [...tables(tally), '', lost, ...lulls(tally), '', headline(tally), ...verdicts(tally)].join('\n');
}
