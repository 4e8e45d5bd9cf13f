import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile, projectFile } from './paths.js';
import { Program } from './program.js';
import { type Run, readResults } from './results.js';
import type { ServerRow } from './rows.js';
import { REVISIONS, startSuite } from './suite.js';

/**
 * A legacy process serves one set of client capabilities. The first modern scenario needs three processes, one of
 * them for a check that allows 600 ms. With spares, that check times the gateway and not the fixture's start.
 */
const LEGACY_SPARES = 3;

/** Starts the fixture and the gateway as the row needs them, and gives the URL for the suite. */
async function startTarget({ fixture, via }: ServerRow, folder: string, started: Program[]): Promise<string> {
  const start = (name: string, args: readonly string[]): Promise<string> => {
    const program = new Program(name, args, { env: { MOORAGE_HOME: join(folder, 'home') } });
    started.unshift(program);
    return program.url();
  };
  const args = [builtFile('fixture/main.js'), fixture.transport, fixture.eras];
  if (via === 'direct') return start('The fixture', args);

  const target =
    fixture.transport === 'http'
      ? { url: await start('The fixture', args) }
      : { command: process.execPath, args };
  const config = join(folder, 'moorage.json');
  const warm = fixture.eras === 'legacy' ? LEGACY_SPARES : 0;
  writeFileSync(config, JSON.stringify({ mcpServers: { fixture: { ...target, mode: via, warm } } }));
  return start('The gateway', [
    projectFile('dist/cli/main.js'),
    'serve',
    '--no-auth',
    '--port',
    '0',
    '--config',
    config,
  ]);
}

/** One process of the suite runs either a single scenario or all that the revision requires. */
export async function runServerRow(
  row: ServerRow,
  scenarios: readonly string[],
  folder: string,
): Promise<Run> {
  const started: Program[] = [];
  try {
    const url = await startTarget(row, folder, started);
    const revision = REVISIONS[row.era];
    const [first, ...others] = scenarios;
    const selection =
      first && others.length === 0
        ? ['--scenario', first, '--spec-version', revision, '--force']
        : ['--requirements', revision];
    const suite = startSuite(row, ['--url', url, ...selection], folder);
    await suite.exited;
    const log = started.map(({ name, output }) => `${name} printed:\n${output}`).join('\n');
    return { results: readResults(folder, row.role, scenarios, suite.output), log };
  } finally {
    for (const program of started) await program.stop();
  }
}
