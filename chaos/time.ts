import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Milliseconds on a clock that all processes of the machine share, and that never jumps. */
export function now(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1000 + nanoseconds / 1e6;
}

/** Looks until `complaint` has none or `limit` has passed, and gives its last word. */
export async function outlast(
  limit: number,
  complaint: () => Promise<string | undefined> | string | undefined,
): Promise<string | undefined> {
  for (const deadline = now() + limit; ; await sleep(250)) {
    const isLast = now() > deadline;
    const found = await complaint();
    if (found === undefined || isLast) return found;
  }
}
