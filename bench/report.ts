import type { Figures } from './rounds.js';
import type { Verdict } from './targets.js';

/** The first row holds the headings. */
export type Table = readonly (readonly string[])[];
export type Column<Row> = readonly [heading: string, cell: (row: Row) => string];

export const formatNumber = (value: number): string =>
  value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

export const callColumns: readonly Column<Figures>[] = [
  ['Contender', (row) => row.name],
  ['Calls/s', (row) => formatNumber(row.callsPerSecond)],
  ['Spread', (row) => percent(row.spread)],
  ['Median ms', (row) => formatNumber(row.medianMs)],
  ['p99 ms', (row) => formatNumber(row.p99Ms)],
  ['CPU µs/call', (row) => formatNumber(row.cpuMicrosPerCall)],
  ['Peak MiB', (row) => formatNumber(row.peakMib)],
];

export const generatorColumn: Column<Figures> = ['Generator CPU', (row) => percent(row.generatorShare)];

const verdictColumns: readonly Column<Verdict>[] = [
  ['Benchmark', (row) => row.benchmark],
  ['Contender', (row) => row.contender],
  ['Target', (row) => row.goal],
  ['Measured', (row) => row.measured],
  ['Verdict', (row) => (row.met ? 'met' : 'MISSED')],
];

export function tabulate<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): Table {
  return [columns.map(([heading]) => heading), ...rows.map((row) => columns.map(([, cell]) => cell(row)))];
}

/** Markdown, padded so that it also reads well in a terminal. */
export function section(title: string, table: Table): string {
  const width = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0));
  const [head = '', ...body] = table.map(
    (row) => `| ${row.map((cell, column) => cell.padEnd(width(column))).join(' | ')} |`,
  );
  return [`### ${title}`, '', head, head.replace(/[^|]/g, '-'), ...body, ''].join('\n');
}

export const verdictSection = (verdicts: readonly Verdict[]): string =>
  section('targets', tabulate(verdictColumns, verdicts));
