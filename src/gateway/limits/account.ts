import type { Limits, PrincipalLimits } from '../../config/team.js';
import type { Events } from '../../events.js';
import { type LimitError, Usage } from '../../routing/usage.js';

/** How often at most each limit of an account is reported. */
const REPORT_INTERVAL_MS = 10_000;

/** What one delivery asks for. */
export interface Demand {
  readonly needsSession: boolean;
  readonly calls: number;
  /** The messages that count toward the rate. */
  readonly requests: number;
  /** It only answers or ends earlier work. That cannot be told from a pretence, so it may overdraw, but not without bound. */
  readonly isFollowUp: boolean;
}

/** Decides what a principal, or the gateway as a whole, may take on. */
export class Account extends Usage {
  declare readonly total: Account | undefined;
  /** Whether a request body is being read beyond `maxBufferedBytes`. */
  isOverdrawn = false;
  /** Kept by the total alone: how often each limit, its own or a principal's, has turned something away. */
  refusals: Record<'total' | 'principal', Partial<Record<keyof Limits, number>>> | undefined;
  /** Requests that the rate has not yet paid off, as of `chargedAt`. */
  private debt = 0;
  private chargedAt = 0;
  private reportedAt: Partial<Record<keyof Limits, number>> | undefined;

  constructor(
    private readonly events: Events,
    limits: PrincipalLimits,
    name?: string,
    total?: Account,
  ) {
    super(limits, name, total);
  }

  /** Charges the demand to the rate, or says why not. What is refused costs nobody anything. */
  admit(demand: Demand): LimitError | undefined {
    const limit = this.exceededBy(demand);
    const refusal = limit ? this.refusal(limit) : this.total?.admit(demand);
    if (!refusal) this.debt += demand.requests;
    return refusal;
  }

  override refusal(limit: keyof Limits): LimitError {
    const total = this.total ?? this;
    total.refusals ??= { total: {}, principal: {} };
    const counts = total.refusals[this.total ? 'principal' : 'total'];
    counts[limit] = (counts[limit] ?? 0) + 1;
    const now = performance.now();
    if (now - (this.reportedAt?.[limit] ?? -Infinity) >= REPORT_INTERVAL_MS) {
      this.reportedAt = { ...this.reportedAt, [limit]: now };
      this.events.emit({ type: 'limit.reached', server: '*', principal: this.name, limit });
    }
    return super.refusal(limit);
  }

  private exceededBy({ needsSession, calls, requests, isFollowUp }: Demand): keyof Limits | undefined {
    const { maxSessions, maxCalls, maxBufferedBytes, maxRequestsPerSecond } = this.limits;
    const slack = isFollowUp ? 2 : 1;
    if (needsSession && this.sessions >= maxSessions) return 'maxSessions';
    if (calls > 0 && this.calls + calls > maxCalls * slack) return 'maxCalls';
    if (calls > 0 && this.bytes >= maxBufferedBytes * slack) return 'maxBufferedBytes';
    if (requests === 0) return undefined;
    const now = performance.now();
    this.debt = Math.max(0, this.debt - ((now - this.chargedAt) / 1000) * maxRequestsPerSecond);
    this.chargedAt = now;
    return this.debt + requests > maxRequestsPerSecond * slack ? 'maxRequestsPerSecond' : undefined;
  }
}
