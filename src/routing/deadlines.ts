import { housekeepingTimer, type Timer } from '../time.js';
import { type ServerLease, type Work, workOf } from './work.js';

/** One timer for the deadlines of all of a server's calls and tasks, so that no call pays for its own. */
export class Deadlines {
  private timer: Timer;
  private next = Infinity;

  constructor(private readonly leases: () => Iterable<ServerLease>) {}

  /** Gives work that holds or awaits a lease `timeout` milliseconds from now. */
  set(work: Work, timeout: number): void {
    work.deadline = performance.now() + timeout;
    this.wakeBy(work.deadline);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.next = Infinity;
  }

  private wakeBy(deadline: number): void {
    if (deadline >= this.next) return;
    clearTimeout(this.timer);
    this.next = deadline;
    this.timer = housekeepingTimer(Math.ceil(deadline - performance.now()), () => this.expireDue());
  }

  private expireDue(): void {
    this.next = Infinity;
    const now = performance.now();
    let earliest = Infinity;
    for (const lease of [...this.leases()]) {
      const work = workOf(lease);
      if (!work || lease.state === 'over') continue;
      if (work.deadline <= now) work.expire();
      else earliest = Math.min(earliest, work.deadline);
    }
    this.wakeBy(earliest);
  }
}
