import type { SessionEndReason } from '../events.js';
import type { Endpoint } from '../routing/endpoint.js';
import type { Usage } from '../routing/usage.js';
import { housekeepingTimer, type Timer } from '../time.js';
import { BrowserSession } from './browser-session.js';
import { Session, type SessionOrigin } from './session.js';

const DORMANCY_MS = 24 * 60 * 60 * 1000;

/** The sessions of one pool or gateway. Dormant ones are kept for a day, and under a count cap. */
export class Sessions {
  private readonly byId = new Map<string, Session>();
  /** When each went dormant, oldest first. */
  private readonly dormant = new Map<Session, number>();
  private readonly dormantOf = new WeakMap<Usage, Set<Session>>();
  private timer: Timer;

  /** Sees each session's origin first, and may add to it. */
  registrar: ((endpoint: Endpoint, origin: SessionOrigin) => SessionOrigin) | undefined;

  constructor(private maxDormant: number) {}

  limitDormant(max: number): void {
    this.maxDormant = max;
    this.reap();
  }

  get counts(): { live: number; dormant: number } {
    return { live: this.byId.size - this.dormant.size, dormant: this.dormant.size };
  }

  [Symbol.iterator](): Iterator<Session> {
    return this.byId.values();
  }

  open(endpoint: Endpoint, origin: SessionOrigin): Session {
    const Kind = origin.front === 'browser' ? BrowserSession : Session;
    const session = new Kind(endpoint, this.registrar?.(endpoint, origin) ?? origin, this.track);
    this.byId.set(session.id, session);
    return session;
  }

  get(id: string): Session | undefined {
    return this.byId.get(id);
  }

  /** On the `performance.now()` clock. Undefined if the session is not dormant. */
  dormantUntil(session: Session): number | undefined {
    const since = this.dormant.get(session);
    return since === undefined ? undefined : since + DORMANCY_MS;
  }

  /** Ends every session, or those of one server. */
  endAll(reason: SessionEndReason, endpoint?: Endpoint): void {
    for (const session of this.byId.values())
      if (!endpoint || session.endpoint === endpoint) session.end(reason);
  }

  private readonly track = (session: Session): void => {
    if (session.state === 'ended') this.byId.delete(session.id);
    const own = this.trackOwn(session);
    if (session.state === 'dormant') {
      this.dormant.set(session, performance.now());
      // A principal with more than half of the places pushes out only its own.
      if (own && this.dormant.size > this.maxDormant && own.size > this.maxDormant / 2)
        own.values().next().value?.end('expired');
      this.reap();
    } else if (this.dormant.delete(session) && this.dormant.size === 0) {
      clearTimeout(this.timer);
      this.timer = undefined;
    }
  };

  /** The dormant sessions that are counted together with this one, oldest first. */
  private trackOwn(session: Session): Set<Session> | undefined {
    const { usage, state } = session;
    if (!usage) return undefined;
    const own = this.dormantOf.get(usage) ?? new Set();
    this.dormantOf.set(usage, own);
    if (state === 'dormant') own.add(session);
    else own.delete(session);
    return own;
  }

  /** A timer that is running stays: Node keeps a list for each length of timer until that time has passed. */
  private reap(): void {
    for (const [session, since] of this.dormant) {
      const left = since + DORMANCY_MS - performance.now();
      if (left > 0 && this.dormant.size <= this.maxDormant) {
        this.timer ??= housekeepingTimer(left, () => {
          this.timer = undefined;
          this.reap();
        });
        return;
      }
      session.end('expired');
    }
  }
}
