import type { ServerConnection } from '../routing/work.js';
import type { Core } from '../session/core.js';
import { housekeepingTimer } from '../time.js';

/** Calls `exit` once there has been no live session, and no work, for `limit` milliseconds. */
export function whenIdle(core: Core, limit: number, exit: () => void): void {
  // Requests without a session show only in the connections that they use.
  const wasUsed = ({ work, idleSince }: ServerConnection): boolean =>
    work.size > 0 || performance.now() - idleSince < limit;
  const timer = housekeepingTimer(limit, () => {
    const isWorking = core.servers.running.some(({ pool }) => [...pool.connections].some(wasUsed));
    if (core.sessions.counts.live > 0 || isWorking) timer?.refresh();
    else exit();
  });
  core.servers.events.subscribe(({ type }) => /^(session|connection)\./.test(type) && timer?.refresh());
}
