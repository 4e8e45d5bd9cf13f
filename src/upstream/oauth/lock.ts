import { type LockOptions, withLock as withAnyLock } from '../../lock.js';

export type { LockOptions };

export function withLock<T>(path: string, work: () => Promise<T>, options?: LockOptions): Promise<T> {
  return withAnyLock(path, work, { ...options, failureCode: 'LOGIN_FAILED' });
}

/** The work under way in this process, by lock. An entry lasts only as long as its work. */
const underWay = new Map<string, Promise<unknown>>();

/**
 * Runs `work` under the lock, unless `isDone` finds that another caller or process has made it needless.
 * Callers in one process wait for the first and share its failure, so that a dead authorization server or
 * a declined login is not tried once for each of them.
 */
export async function onceAmongAll(
  path: string,
  isDone: () => boolean,
  work: () => Promise<void>,
  options?: LockOptions,
): Promise<void> {
  while (underWay.has(path)) await underWay.get(path);
  if (isDone()) return;
  const own = withLock(path, async () => (isDone() ? undefined : work()), options).finally(() =>
    underWay.delete(path),
  );
  // That this caller gave up is no reason for the others to.
  const shared = own.catch((error: unknown) =>
    options?.signal?.aborted ? undefined : Promise.reject(error),
  );
  underWay.set(path, shared);
  await Promise.all([own, shared]);
}
