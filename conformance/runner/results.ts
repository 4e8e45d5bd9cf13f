import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** As the suite writes it. */
interface Check {
  readonly id: string;
  readonly status: 'SUCCESS' | 'FAILURE' | 'WARNING' | 'INFO' | 'SKIPPED';
  readonly description: string;
  readonly errorMessage?: string;
  readonly details?: unknown;
}

export interface Fault {
  readonly check: string;
  readonly message: string;
  readonly details?: unknown;
}

/** A scenario has passed if it has no fault. */
export interface Result {
  readonly scenario: string;
  readonly faults: readonly Fault[];
}

export interface Run {
  readonly results: readonly Result[];
  /** What the programs under test printed. */
  readonly log?: string;
}

/** The suite names a scenario's folder `[server-]NAME-TIME`. A name may hold a slash. */
const CHECKS_FILE = /^(.+)-\d{4}-\d\d-\d\dT[\d-]+Z\/checks\.json$/;

/** The checks under `folder`, by scenario. */
function readChecks(folder: string, prefix: string): Map<string, Check[]> {
  const checks = new Map<string, Check[]>();
  for (const path of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const name = CHECKS_FILE.exec(path)?.[1];
    if (name) checks.set(name.slice(prefix.length), JSON.parse(readFileSync(join(folder, path), 'utf8')));
  }
  return checks;
}

/** A warning is a SHOULD that was not met, and counts as a fault. So does a scenario that checked nothing. */
function faultsOf(checks: readonly Check[], suiteOutput: string): Fault[] {
  const faults = checks
    .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
    .map(({ id, errorMessage, description, details }) => {
      return { check: id, message: errorMessage ?? description, details };
    });
  if (faults.length > 0 || checks.some(({ status }) => status === 'SUCCESS')) return faults;
  return [{ check: 'runner', message: 'The suite recorded no passing check', details: suiteOutput }];
}

export function readResults(
  folder: string,
  role: 'server' | 'client',
  scenarios: readonly string[],
  suiteOutput: string,
): Result[] {
  const checks = readChecks(folder, role === 'server' ? 'server-' : '');
  return scenarios.map((scenario) => ({
    scenario,
    faults: faultsOf(checks.get(scenario) ?? [], suiteOutput),
  }));
}
