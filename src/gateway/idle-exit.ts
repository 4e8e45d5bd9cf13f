import type { Core } from '../session/core.js';
import { housekeepingTimer } from '../time.js';

/** Calls `exit` once there has been no live session, and no work, for `limit` milliseconds. */
export function whenIdle(core: Core, limit: number, exit: () => void): void {
  const timer = housekeepingTimer(limit, () => {
    const isWorking = core.servers.running.some(({ pool }) =>
      [...pool.leases()].some(({ isWork }) => isWork),
    );
    if (core.sessions.counts.live > 0 || isWorking) timer?.refresh();
    else exit();
  });
  core.servers.events.subscribe(({ type }) => type.startsWith('session.') && timer?.refresh());
}
