import type { Settings } from '../config/types.js';
import { housekeepingTimer, type Timer } from '../time.js';

/** `completed`: the client finished a request, so it is alive, but nothing will show when it leaves. */
export type Departure = 'dropped' | 'completed';

export interface PresenceListener {
  /** Away for longer than `detachGrace`, but still within `sessionTimeout`; or back again. */
  overdue(overdue: boolean): void;
  expired(): void;
}

/** Counts a session's open streams and responses. Its timer runs only while there is none. */
export class Presence {
  private attached = 0;
  private deadline = Infinity;
  private timer: Timer;
  private isOverdue = false;
  private stopped = false;
  private lastDeparture: Departure = 'dropped';

  constructor(
    private readonly endpoint: { readonly settings: Pick<Settings, 'detachGrace' | 'sessionTimeout'> },
    private readonly listener: PresenceListener,
  ) {
    this.arm();
  }

  get isAttached(): boolean {
    return this.attached > 0;
  }

  /** On the `performance.now()` clock. */
  get expiresAt(): number {
    return this.isAttached ? Infinity : this.deadline;
  }

  attach(): void {
    if (this.attached++ > 0) return;
    clearTimeout(this.timer);
    if (this.isOverdue) this.listener.overdue(false);
    this.isOverdue = false;
  }

  /** Without `how`, the wait that ran before the attachment starts over. */
  detach(how: Departure = this.lastDeparture): void {
    this.lastDeparture = how;
    if (--this.attached === 0 && !this.stopped) this.arm();
  }

  /** Nothing is armed after this. */
  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private arm(): void {
    const { detachGrace, sessionTimeout } = this.endpoint.settings;
    const limit = this.lastDeparture === 'completed' ? sessionTimeout : detachGrace;
    this.deadline = performance.now() + limit;
    this.timer = housekeepingTimer(Math.min(limit, detachGrace), () => {
      if (limit <= detachGrace) {
        this.expire();
        return;
      }
      this.timer = housekeepingTimer(limit - detachGrace, () => this.expire());
      this.isOverdue = true;
      this.listener.overdue(true);
    });
  }

  /** Also ahead of the timer. */
  expire(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.isOverdue = false;
    this.listener.expired();
  }
}
