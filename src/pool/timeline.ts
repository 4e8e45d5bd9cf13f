import type { ConnectionState } from './connection.js';

const MAX_MOMENTS = 24;
/** An idle spell shorter than this is part of the busy one around it. */
const SHORT_SPELL_MS = 1000;

export interface Moment {
  /** On the `performance.now()` clock. */
  readonly at: number;
  readonly state: ConnectionState | 'retired';
}

/** The start and the latest changes of one connection's life. */
export class Timeline {
  readonly moments: Moment[] = [{ at: performance.now(), state: 'starting' }];

  add(state: Moment['state']): void {
    const { moments } = this;
    const at = performance.now();
    const last = moments[moments.length - 1] as Moment;
    if (state === 'busy' && last.state === 'idle' && at - last.at < SHORT_SPELL_MS) moments.pop();
    else if (moments.push({ at, state }) > MAX_MOMENTS) moments.splice(1, 2);
  }
}
