import { mkdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { lock } from 'proper-lockfile';
import { ownConfigPath } from '../../config/home.js';
import { MoorageError, messageOf } from '../../errors.js';
import { printLines } from '../terminal.js';
import type { Change, Job } from './change.js';
import { type JobOptions, listJobs } from './jobs.js';
import { updateOwnConfig } from './own-config.js';
import { backupFolder, receiptFolder } from './store.js';

export interface InitOptions extends JobOptions {
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

/** One file's failure does not hold up the others. */
function attempt<T>({ title }: Pick<Job, 'title'>, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    printLines([title, `  Not changed. ${messageOf(error)}`, ''], process.stderr);
    process.exitCode = 1;
    return undefined;
  }
}

function show(job: Job): Change | undefined {
  const change = attempt(job, job.plan);
  if (change?.lines.length) printLines([job.title, ...change.lines.map((line) => `  ${line}`), '']);
  return change;
}

async function consents(): Promise<boolean> {
  if (!process.stdin.isTTY) {
    throw new MoorageError(
      'INVALID_ARGUMENT',
      'Nothing was changed: there is no terminal to ask on. Add --yes',
    );
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.on('close', () => resolve('')).question('Make these changes? [y/N] ', resolve);
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

async function excludeOthers(): Promise<() => Promise<void>> {
  try {
    mkdirSync(receiptFolder(), { recursive: true, mode: 0o700 });
    return await lock(receiptFolder(), { stale: 60_000, retries: { retries: 5, minTimeout: 200 } });
  } catch (error) {
    const isHeld = (error as NodeJS.ErrnoException).code === 'ELOCKED';
    const remedy = `${messageOf(error)}. Set MOORAGE_HOME to a folder that can be written`;
    throw new MoorageError('CONFIG_INVALID', isHeld ? 'Another "moorage init" is running' : remedy);
  }
}

/** Clients write to their files at any time, so each is read again after the wait for consent. */
function applyAgreed(job: Job, agreed: Change | undefined): boolean {
  if (!agreed?.apply) return false;
  const done = attempt(job, () => {
    const { lines, apply } = job.plan();
    if (!apply || !isDeepStrictEqual(lines, agreed.lines)) {
      throw new Error('Its servers changed in the meantime. Run the command again.');
    }
    apply();
    return true;
  });
  return done ?? false;
}

export async function init(clients: readonly string[], options: InitOptions): Promise<void> {
  const jobs = listJobs(clients, options);
  const shown = new Map(jobs.map((job) => [job.title, show(job)]));
  if (![...shown.values()].some((change) => change?.apply)) {
    if (options.undo) return printLines(['Nothing to undo.']);
    return printLines([jobs.length > 0 ? 'Nothing to change.' : "No client's config was found."]);
  }
  if (options.dryRun) return printLines(['Nothing was changed: this is a dry run.']);
  if (!options.yes && !(await consents())) {
    process.exitCode = 1;
    return printLines(['Nothing was changed.']);
  }

  const release = await excludeOthers();
  try {
    const count = listJobs(clients, options).filter((job) => applyAgreed(job, shown.get(job.title))).length;
    if (count === 0) return;
    attempt({ title: ownConfigPath() }, updateOwnConfig);
    printLines([
      `${options.undo ? 'Restored' : 'Changed'} ${count} file${count === 1 ? '' : 's'}. Restart the clients.`,
      `Backups are in ${backupFolder()}.${options.undo ? '' : ' To go back, run "moorage init --undo".'}`,
    ]);
  } finally {
    await release();
  }
}
