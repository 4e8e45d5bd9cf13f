import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { projectFile } from './paths.js';
import { Program } from './program.js';
import type { Era, Row } from './rows.js';

export const REVISIONS: Readonly<Record<Era, string>> = { legacy: '2025-11-25', modern: '2026-07-28' };

const OLDEST_NODE = 22;
const FOLDER = projectFile('conformance');
const PACKAGE = join(FOLDER, 'node_modules/@modelcontextprotocol/conformance');

const node = process.env.CONFORMANCE_NODE || process.execPath;

function checkNode(): void {
  const { stdout, error } = spawnSync(node, ['--version'], { encoding: 'utf8' });
  if (error) throw new Error(`CONFORMANCE_NODE names ${node}, which cannot run: ${error.message}`);
  if (Number(/^v(\d+)\./.exec(stdout)?.[1]) >= OLDEST_NODE) return;
  throw new Error(
    `The conformance suite needs Node ${OLDEST_NODE} or later, and ${node} is ${stdout.trim() || 'not Node'}. ` +
      'Install a newer Node (https://nodejs.org) and set CONFORMANCE_NODE to the path of its program.',
  );
}

function modifiedAt(path: string): number {
  return statSync(join(FOLDER, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Checks that the suite can run, and installs it if it is missing or older than its lockfile. */
export function prepareSuite(): void {
  checkNode();
  if (modifiedAt('node_modules/.package-lock.json') >= modifiedAt('package-lock.json')) return;
  console.error('Installing the suite in conformance/node_modules');
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: FOLDER,
  });
}

/** The scenarios that the row's revision requires of its role, from the suite's own list. */
export function requiredScenarios({ era, role }: Row): string[] {
  const file = join(PACKAGE, `requirements/${REVISIONS[era]}.yaml`);
  const list = new RegExp(`^${role}:\\n((?: +- .+\\n)+)`, 'm').exec(readFileSync(file, 'utf8'))?.[1];
  if (!list) throw new Error(`${file} lists no ${role} scenarios`);
  return list.trim().split(/\s*- /).slice(1);
}

/** Runs the suite for a row, with its results going to `folder`. */
export function startSuite(row: Row, args: readonly string[], folder: string): Program {
  return new Program(
    'The suite',
    [join(PACKAGE, 'dist/index.js'), row.role, ...args, '--output-dir', folder],
    {
      node,
      env: { MOORAGE_HOME: join(folder, 'home'), NODE_COMPILE_CACHE: join(FOLDER, 'node_modules/.cache') },
    },
  );
}
