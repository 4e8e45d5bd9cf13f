import { MoorageError } from '../errors.js';
import { dial } from '../gateway/local/sockets.js';
import { api, type DaemonOptions } from './daemon-api.js';
import { printLines } from './terminal.js';

const OUTCOMES = {
  restart: 'gets fresh connections. Running calls finish on the old ones.',
  pause: 'is paused. Running calls finish, and new ones wait.',
  resume: 'takes calls again.',
} as const;

export async function actOnServer(
  verb: keyof typeof OUTCOMES,
  server: string,
  options: DaemonOptions,
): Promise<void> {
  await api(options, 'POST', `/servers/${encodeURIComponent(server)}/${verb}`);
  printLines([`${server} ${OUTCOMES[verb]}`]);
}

export async function reload(options: DaemonOptions): Promise<void> {
  await api(options, 'POST', '/reload');
  printLines(['Reloaded.']);
}

export interface KillOptions extends DaemonOptions {
  readonly connection?: string;
  readonly session?: string;
}

export async function kill(server: string | undefined, options: KillOptions): Promise<void> {
  const { connection, session } = options;
  if ([server, connection, session].filter((given) => given !== undefined).length !== 1) {
    throw new MoorageError('INVALID_ARGUMENT', 'Name one of SERVER, --connection ID and --session LABEL');
  }
  if (server !== undefined) await api(options, 'POST', `/servers/${encodeURIComponent(server)}/kill`);
  else if (session !== undefined) await api(options, 'DELETE', `/sessions/${encodeURIComponent(session)}`);
  else await api(options, 'DELETE', `/connections/${encodeURIComponent(connection as string)}`);
  printLines([session === undefined ? 'Killed.' : 'Ended.']);
}

/** Waits until this user's daemon has gone. Another gateway is only asked to. */
export async function stop(options: DaemonOptions & { readonly now?: boolean }): Promise<void> {
  // The daemon hangs up on everyone as its last act.
  const witness = options.url ? undefined : await dial('api');
  const gone = witness && new Promise((resolve) => witness.resume().on('close', resolve));
  await api(options, 'POST', options.now ? '/stop?now' : '/stop').catch((error: unknown) => {
    witness?.destroy();
    throw error;
  });
  await gone;
  printLines([gone ? 'Stopped.' : 'Stopping.']);
}
