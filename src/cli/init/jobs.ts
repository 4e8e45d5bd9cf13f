import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { MoorageError } from '../../errors.js';
import { adopt } from './adopt.js';
import type { Job } from './change.js';
import { type Client, knownClients } from './clients.js';
import { findLauncher } from './launcher.js';
import { readReceipt, receiptPaths } from './store.js';
import { undo } from './undo.js';

export interface JobOptions {
  readonly undo?: boolean;
  readonly project?: boolean;
  readonly keepNames?: boolean;
}

function chooseClients(ids: readonly string[]): Client[] {
  const clients = knownClients();
  const unknown = ids.find((id) => !clients.some((client) => client.id === id));
  if (unknown === undefined) return clients.filter(({ id }) => ids.length === 0 || ids.includes(id));
  const known = clients.map(({ id }) => id).join(', ');
  throw new MoorageError('INVALID_ARGUMENT', `There is no client "${unknown}". The clients are: ${known}`);
}

function undoJobs(client: Client): Job[] {
  return receiptPaths(client.id).map((path) => {
    const receipt = readReceipt(path);
    return { title: `${client.title}: ${receipt.file}`, plan: () => undo(client, receipt, path) };
  });
}

export function listJobs(ids: readonly string[], options: JobOptions): Job[] {
  const clients = chooseClients(ids);
  if (options.undo) return clients.flatMap(undoJobs);

  const { project = false, keepNames = false } = options;
  const launcher = findLauncher();
  const places = [
    ...clients.flatMap((client) => client.userFiles.map((path) => ({ client, path, isProject: false }))),
    ...clients.flatMap((client) =>
      client.projectFile ? [{ client, path: resolve(client.projectFile), isProject: true }] : [],
    ),
  ].filter(({ path }) => existsSync(path));
  const realPaths = places.map(({ path }) => realpathSync(path));

  return places.flatMap((place, index): Job[] => {
    const title = `${place.client.title}: ${place.path}`;
    const readers = new Set(
      places.filter((_, other) => realPaths[other] === realPaths[index]).map(({ client }) => client),
    );
    const leave = (reason: string): Job[] => [{ title, plan: () => ({ lines: [reason] }) }];
    // In the home folder, a project's file is the user's own.
    if (readers.size === 1 && realPaths.indexOf(realPaths[index] as string) < index) return [];
    if (place.isProject && !project)
      return leave("A project's file is often shared, so it changes only with --project.");
    if (readers.size > 1)
      return leave('Several clients read this file, each by its own rules, so it stays as it is.');
    return [{ title, plan: () => adopt({ ...place, keepNames, launcher }) }];
  });
}
