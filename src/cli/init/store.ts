// What `init` keeps in the state folder. Any of it may hold secrets, so only the user can read it.
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import writeFile from 'write-file-atomic';
import { z } from 'zod';
import { type Table, table } from '../../config/fields.js';
import { fileError } from '../../config/file/document.js';
import { FORMAT_KEY, FORMAT_VERSION } from '../../config/file/format.js';
import { stateFolder } from '../../config/home.js';
import { ClientFile } from './client-file.js';
import type { Client } from './clients.js';

export const RECEIPT_VERSION = 1;

const entry = table('an object');

const moveSchema = z.object({
  section: z.array(z.string()),
  /** The name and the entry that the client had. */
  name: z.string(),
  original: entry,
  /** Moorage's config that holds the server now, and its name and entry there. */
  config: z.string(),
  server: z.string(),
  imported: entry,
  /** The variables that `init` wrote into the server's own entry. Absent if it has none of its own. */
  variables: z.array(z.string()).optional(),
});

const receiptSchema = z.object({
  version: z.literal(RECEIPT_VERSION),
  file: z.string(),
  isProject: z.boolean(),
  moves: z.array(moveSchema),
  /** While the file has this digest, nobody else has changed it since this backup. */
  untouched: z.object({ digest: z.string(), backup: z.string() }).optional(),
});

export type Move = z.output<typeof moveSchema>;

/** What `init` did to one client's file. */
export type Receipt = z.output<typeof receiptSchema>;

export function digestOf(text: string): string {
  return hash('sha256', text);
}

const shortDigest = (...parts: string[]): string => digestOf(JSON.stringify(parts)).slice(0, 8);

export const receiptFolder = (): string => join(stateFolder(), 'init');

export function receiptPath(client: string, file: string): string {
  return join(receiptFolder(), `${client}-${shortDigest(file)}.json`);
}

/** Each table of servers has two configs: one behind a single entry, and one for the servers with their own. */
export function configPaths(client: string, file: string, section: readonly string[]): [string, string] {
  const stem = join(stateFolder(), 'clients', `${client}-${shortDigest(file, ...section)}`);
  return [`${stem}.json`, `${stem}-named.json`];
}

export function writePrivate(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFile.sync(path, text, { mode: 0o600 });
}

const jsonText = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

export function writeJson(path: string, value: object): void {
  writePrivate(path, jsonText(value));
}

export const backupFolder = (): string => join(stateFolder(), 'backups');

export function backUp({ path, text }: { path: string; text: string }): string {
  const time = new Date().toISOString().replaceAll(':', '');
  const backup = join(backupFolder(), `${time}-${shortDigest(path)}-${basename(path)}`);
  writePrivate(backup, text);
  return backup;
}

export function readReceipt(path: string): Receipt {
  const { data } = receiptSchema.safeParse(new ClientFile(path).root);
  if (data) return data;
  throw fileError(path, `The file is not in format version ${RECEIPT_VERSION}. Upgrade Moorage.`);
}

export function receiptPaths(client: string): string[] {
  const names = existsSync(receiptFolder()) ? readdirSync(receiptFolder()) : [];
  const isOurs = new RegExp(`^${client}-[\\da-f]{8}\\.json$`);
  return names.filter((name) => isOurs.test(name)).map((name) => join(receiptFolder(), name));
}

export function newConfig({ mergeTimeout }: Client, servers: ReadonlyMap<string, Table>): Table {
  const settings = mergeTimeout && { moorage: { mergeTimeout } };
  return { [FORMAT_KEY]: FORMAT_VERSION, mcpServers: Object.fromEntries(servers), ...settings };
}

/** The text of a config with these servers. Where it `isInUse`, what it already holds stays as it was typed. */
export function configText(
  client: Client,
  path: string,
  servers: ReadonlyMap<string, Table>,
  isInUse: boolean,
): string {
  if (!isInUse || !existsSync(path)) return jsonText(newConfig(client, servers));
  return new ClientFile(path).edited(
    [...servers].map(([name, entry]) => ({ section: ['mcpServers'], name, entry })),
  );
}

/** The servers that these moves put in one config. */
export function serversIn(config: string, moves: readonly Move[]): Map<string, Table> {
  return new Map(moves.filter((move) => move.config === config).map((move) => [move.server, move.imported]));
}
