import { setTimeout as sleep } from 'node:timers/promises';
import { MoorageError } from '../errors.js';
import type { Feed, LogView, Status } from '../gateway/operator/contract.js';
import { api, type DaemonOptions } from './daemon-api.js';
import { printLines } from './terminal.js';

const POLL_MS = 250;

export interface LogsOptions extends DaemonOptions {
  readonly follow?: boolean;
  readonly lines: number;
}

function format({ at, server, connection, source, line }: LogView): string {
  return `${new Date(at).toISOString()} ${server}${connection ? `#${connection}` : ''} ${source}: ${line}`;
}

/** A server that has gone may still have lines, so only a name without any is checked. */
async function checkName(server: string, options: DaemonOptions): Promise<void> {
  const names = (await api<Status>(options, 'GET', '/status')).servers.map(({ name }) => name);
  if (names.includes(server)) return;
  const known = [...new Set(names)].map((name) => JSON.stringify(name)).join(', ') || 'none';
  throw new MoorageError('UNKNOWN_SERVER', `There is no server ${JSON.stringify(server)}. Running: ${known}`);
}

export async function logs(server: string | undefined, options: LogsOptions): Promise<void> {
  const query = new URLSearchParams({ server: server ?? '', limit: `${options.lines}` });
  let hasReader = true;
  process.stdout.once('error', () => (hasReader = false));
  while (hasReader) {
    const { items, missed, next } = await api<Feed<LogView>>(options, 'GET', `/logs?${query}`);
    printLines([...(missed > 0 ? [`(${missed} lines went by too fast)`] : []), ...items.map(format)]);
    if (!options.follow) return server && items.length === 0 ? checkName(server, options) : undefined;
    query.set('after', `${next}`);
    query.set('limit', '1000');
    await sleep(POLL_MS);
  }
}
