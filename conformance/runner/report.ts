import { EXPECTED_FAILURES } from '../expected-failures.js';
import type { Fault, Result, Run } from './results.js';
import { describe, type Row } from './rows.js';

export interface Report {
  readonly ok: boolean;
  readonly text: string;
}

const indent = (text: string): string => text.replace(/^(?=.)/gm, '    ');

/** Where a result differs from what is expected of it, in either direction. */
function surprisesIn(row: Row, { scenario, faults }: Result): Fault[] {
  const expected = EXPECTED_FAILURES[row.name]?.[scenario]?.checks ?? [];
  const stale = expected.filter((id) => !faults.some(({ check }) => check === id));
  return [
    ...faults.filter(({ check }) => !expected.includes(check)),
    ...stale.map((check) => ({ check, message: 'It did not fail: remove it from expected-failures.ts' })),
  ];
}

function explain({ check, message, details }: Fault, verbose: boolean): string {
  if (!verbose || details === undefined) return `${check}: ${message}`;
  return `${check}: ${message}\n${indent(typeof details === 'string' ? details : JSON.stringify(details, null, 2))}`;
}

function scoreLine(row: Row, score: string, verdict: string): string {
  return `${row.name.padEnd(16)}  ${score.padStart(5)}  ${verdict.padEnd(4)}  ${describe(row)}`;
}

/** The row's score, and under it every surprise. */
export function report(row: Row, runs: readonly Run[], verbose: boolean): Report {
  const results = runs.flatMap((run) => run.results);
  const notes: string[] = [];
  let ok = true;
  let excused = 0;
  for (const result of results) {
    const surprises = surprisesIn(row, result);
    const expected = EXPECTED_FAILURES[row.name]?.[result.scenario];
    if (surprises.length > 0) {
      ok = false;
      notes.push(result.scenario, ...surprises.map((fault) => indent(explain(fault, verbose))));
    } else if (expected) {
      excused++;
      if (verbose) notes.push(`${result.scenario}, as expected: ${expected.reason}`);
    }
  }
  if (verbose && !ok) notes.push(...runs.flatMap(({ log }) => log ?? []));

  const passed = results.filter(({ faults }) => faults.length === 0).length;
  const line = scoreLine(row, `${passed}/${results.length}`, ok ? 'ok' : 'FAIL');
  const text = [excused > 0 ? `${line} (${excused} expected to fail)` : line, ...notes.map(indent)].join(
    '\n',
  );
  return { ok, text };
}

/** For a row whose programs did not start. */
export function reportError(row: Row, error: Error): Report {
  return { ok: false, text: `${scoreLine(row, '-', 'FAIL')}\n${indent(error.message)}` };
}
