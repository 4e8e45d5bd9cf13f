import type { Limits, PrincipalLimits } from '../config/team.js';
import { MoorageError } from '../errors.js';
import type { Tenant } from '../pool/lease.js';

/** A request was turned away unsent, because its principal or the whole gateway is at a limit. */
export class LimitError extends MoorageError {
  override readonly name = 'LimitError';
  readonly isTotal: boolean;

  constructor({ name, limits }: Usage, limit: keyof Limits) {
    const who = name === undefined ? 'The gateway' : `Principal "${name}"`;
    super('OVERLOADED', `${who} is at its limit ${limit} (${limits[limit]}). Try again shortly`);
    this.isTotal = name === undefined;
  }
}

/** What one principal holds, or without a name, the whole gateway. A principal's counts are part of the total. */
export class Usage implements Tenant {
  sessions = 0;
  calls = 0;
  waitingCalls = 0;
  bytes = 0;

  constructor(
    public limits: PrincipalLimits,
    readonly name?: string,
    readonly total?: Usage,
  ) {}

  /** The most that one backlog may hold. Backlogs get equal shares of half of `maxBufferedBytes`, once that is in use. */
  get backlogShare(): number {
    const half = this.limits.maxBufferedBytes / 2;
    const own = this.bytes > half ? half / Math.max(1, this.sessions + this.calls) : Infinity;
    return this.total ? Math.min(own, this.total.backlogShare) : own;
  }

  /** The operator is counted in the total alone, and shares with nobody. */
  get tenant(): Tenant | undefined {
    return this.total && this;
  }

  connectionsAllowed(maxConnections: number): number {
    return this.limits.maxConnections ?? Math.ceil(maxConnections / 2);
  }

  addSessions(count: number): void {
    this.sessions += count;
    this.total?.addSessions(count);
  }

  /** A call keeps its request until it ends. */
  addCalls(count: number, bytes: number): void {
    this.calls += count;
    this.bytes += bytes;
    this.total?.addCalls(count, bytes);
  }

  addWaitingCalls(count: number): void {
    this.waitingCalls += count;
    this.total?.addWaitingCalls(count);
  }

  addBytes(count: number): void {
    this.bytes += count;
    this.total?.addBytes(count);
  }

  refusal(limit: keyof Limits): LimitError {
    return new LimitError(this, limit);
  }

  /** Why one more call may not wait, if so. */
  refusalToWait(): LimitError | undefined {
    if (this.waitingCalls >= this.limits.maxWaitingCalls) return this.refusal('maxWaitingCalls');
    return this.total?.refusalToWait();
  }
}
