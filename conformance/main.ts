import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseOptions } from './runner/options.js';
import { stopAll } from './runner/program.js';
import { type Report, report, reportError } from './runner/report.js';
import type { Run } from './runner/results.js';
import type { Row } from './runner/rows.js';
import { runClientScenario } from './runner/run-client.js';
import { runServerRow } from './runner/run-server.js';
import { prepareSuite, requiredScenarios } from './runner/suite.js';
import { takeTurns } from './runner/turns.js';

const options = parseOptions();
const inTurn = takeTurns(options.jobs);
const scratch = mkdtempSync(join(tmpdir(), 'moorage-conformance-'));
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }));

let interrupted = false;
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, async () => {
    interrupted = true;
    await stopAll();
    process.exit(130);
  });
}

function schedule(job: (folder: string) => Promise<Run>): Promise<Run> {
  return inTurn(async () => (interrupted ? { results: [] } : job(mkdtempSync(join(scratch, 'run-')))));
}

function scenariosOf(row: Row): string[] {
  return requiredScenarios(row).filter((name) => options.scenario === undefined || name === options.scenario);
}

function score(row: Row): Promise<Report> {
  const scenarios = scenariosOf(row);
  const runs =
    row.role === 'server'
      ? [schedule((folder) => runServerRow(row, scenarios, folder))]
      : scenarios.map((scenario) => schedule((folder) => runClientScenario(row, scenario, folder)));
  return Promise.all(runs).then(
    (finished) => report(row, finished, options.verbose),
    (error: Error) => reportError(row, error),
  );
}

try {
  prepareSuite();
  const rows = options.rows.filter((row) => scenariosOf(row).length > 0);
  if (rows.length === 0) {
    const known = [...new Set(options.rows.flatMap(requiredScenarios))].join(', ');
    throw new Error(`No selected row requires the scenario "${options.scenario}". They require: ${known}`);
  }
  for (const pending of rows.map(score)) {
    const { ok, text } = await pending;
    if (!interrupted) console.log(text);
    if (!ok) process.exitCode = 1;
  }
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 2;
}
