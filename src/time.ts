const LONGEST_TIMER_MS = 2 ** 31 - 1;

export type Timer = NodeJS.Timeout | undefined;

/** A timer that never keeps the process alive. An infinite delay arms nothing. */
export function housekeepingTimer(delay: number, fire: () => void): Timer {
  return delay === Infinity ? undefined : setTimeout(fire, Math.min(delay, LONGEST_TIMER_MS)).unref();
}

/** A timer that does nothing but keep the process alive, until it is unref'd or cleared. */
export function hostAnchor(): NodeJS.Timeout {
  return setInterval(() => {}, LONGEST_TIMER_MS);
}

/** Waits for `promise`, but no longer than `limit` milliseconds. */
export async function atMost(limit: number, promise: Promise<unknown>): Promise<void> {
  let timer: Timer;
  const expiry = new Promise((resolve) => {
    timer = setTimeout(resolve, Math.min(limit, LONGEST_TIMER_MS));
  });
  await Promise.race([promise, expiry]).finally(() => clearTimeout(timer));
}

/** A duration as a config would spell it. */
export function formatDuration(ms: number): string {
  if (ms >= 3_600_000 && ms % 3_600_000 === 0) return `${ms / 3_600_000}h`;
  if (ms >= 60_000 && ms % 60_000 === 0) return `${ms / 60_000}m`;
  return ms >= 1000 ? `${Number((ms / 1000).toFixed(1))}s` : `${Math.round(ms)}ms`;
}
