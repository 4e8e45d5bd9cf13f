import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';

/**
 * Each server starts with a unique value in this variable. Its descendants inherit it, which
 * identifies them after they have left the server's process group and lost their parent.
 */
export const MARK_VARIABLE = 'STARTED_BY_MOORAGE';

/** The start of every mark made by this host, and by no other. */
export const MARK_PREFIX = `${randomUUID()}.`;

let marksMade = 0;

export function newMark(): string {
  return `${MARK_PREFIX}${++marksMade}`;
}

/** Linux only. The read is asynchronous because it waits for a lock on that process's memory. */
export async function carriesMark(pid: number, mark: string): Promise<boolean> {
  try {
    return (await readFile(`/proc/${pid}/environ`)).includes(`${MARK_VARIABLE}=${mark}\0`);
  } catch {
    return false;
  }
}
