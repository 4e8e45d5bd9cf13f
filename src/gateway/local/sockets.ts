import { once } from 'node:events';
import { chmodSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { connect, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { stateFolder } from '../../config/home.js';
import { socketPath } from '../../config/sockets.js';

/** Windows has named pipes, which last only as long as their server, and cannot be taken from it. */
export const SOCKETS_ARE_FILES = process.platform !== 'win32';

/** Undefined if no daemon is listening. */
export function dial(name: 'connect' | 'api'): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    const socket = connect(socketPath(name), () => resolve(socket)).on('error', () => resolve(undefined));
  });
}

/** Runs `work` while no other process of this user does the same. */
export async function exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
  const { withLock } = await import('../../lock.js');
  return withLock(join(stateFolder(), name), work);
}

/** False if the path is taken, by a daemon or by the file that a killed one left behind. */
async function bind(server: Server, path: string, replace: boolean): Promise<boolean> {
  if (replace && SOCKETS_ARE_FILES) rmSync(path, { force: true });
  const listening = once(server.listen({ path, exclusive: true }), 'listening');
  // The file is there at once, and nobody is accepted before this turn ends.
  if (SOCKETS_ARE_FILES && server.listening) chmodSync(path, 0o600);
  try {
    await listening;
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return false;
    throw error;
  }
}

/** Closing a server removes the path that it was bound to, which must not be one that a successor has taken. */
async function bindReplaceably(server: Server, path: string): Promise<void> {
  const draft = SOCKETS_ARE_FILES ? `${path}~` : path;
  await bind(server, draft, true);
  if (SOCKETS_ARE_FILES) renameSync(draft, path);
}

async function isAnswered(): Promise<boolean> {
  return (await dial('connect'))?.destroy() !== undefined;
}

/** Makes this process the user's daemon. False if another already is. */
export async function claimSockets({
  api,
  connect,
}: Readonly<Record<'api' | 'connect', Server>>): Promise<boolean> {
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 });
  const path = socketPath('connect');
  const takeOver = async (): Promise<boolean> => !(await isAnswered()) && bind(connect, path, true);
  const isOurs =
    (await bind(connect, path, false)) || (!(await isAnswered()) && (await exclusively('claim', takeOver)));
  if (isOurs) await bindReplaceably(api, socketPath('api'));
  return isOurs;
}
