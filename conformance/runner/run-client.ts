import { type Run, readResults } from './results.js';
import type { ClientRow } from './rows.js';
import { REVISIONS, startSuite } from './suite.js';

/**
 * Runs one scenario. Given a whole revision, the suite starts every client at once, which upsets the checks
 * that measure time, and it then overlooks a client that crashed or hung.
 */
export async function runClientScenario(row: ClientRow, scenario: string, folder: string): Promise<Run> {
  const selection = ['--scenario', scenario, '--spec-version', REVISIONS[row.era], '--force'];
  const suite = startSuite(row, ['--command', 'node conformance/dist/client.js', ...selection], folder);
  const exitCode = await suite.exited;
  const crash = { check: 'runner', message: 'The client failed or timed out', details: suite.output };
  const results = readResults(folder, row.role, [scenario], suite.output).map((result) =>
    exitCode !== 0 && result.faults.length === 0 ? { scenario, faults: [crash] } : result,
  );
  return { results, log: exitCode === 0 ? undefined : `${scenario}: the suite printed:\n${suite.output}` };
}
