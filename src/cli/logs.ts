import { setTimeout as sleep } from 'node:timers/promises';
import type { Feed, LogView } from '../gateway/operator/contract.js';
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

export async function logs(server: string | undefined, options: LogsOptions): Promise<void> {
  const query = new URLSearchParams({ server: server ?? '', limit: `${options.lines}` });
  for (;;) {
    const { items, missed, next } = await api<Feed<LogView>>(options, 'GET', `/logs?${query}`);
    printLines([...(missed > 0 ? [`(${missed} lines went by too fast)`] : []), ...items.map(format)]);
    if (!options.follow) return;
    query.set('after', `${next}`);
    query.set('limit', '1000');
    await sleep(POLL_MS);
  }
}
