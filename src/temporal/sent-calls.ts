import type { Info } from '@temporalio/activity';

const MAX_RECORDS = 100_000;

type Activity = Pick<Info, 'workflowExecution' | 'activityId' | 'scheduledTimestampMs'>;

const keyOf = ({ workflowExecution, activityId, scheduledTimestampMs }: Activity): string =>
  `${workflowExecution?.runId} ${scheduledTimestampMs} ${activityId}`;

/**
 * The pinned activities whose call this worker has sent. Every attempt at one comes to this worker, so it knows
 * more than heartbeats do: also that an attempt which got lost on its way, or timed out waiting, sent nothing.
 */
export class SentCalls {
  /** Each activity's scheduling time, oldest record first. */
  private readonly records = new Map<string, number>();
  private forgottenUpTo = -Infinity;

  constructor(private readonly maxRecords = MAX_RECORDS) {}

  /** Undefined for an activity that is as old as a forgotten one, and so may be that one. */
  isUnsent(activity: Activity): boolean | undefined {
    if (this.records.has(keyOf(activity))) return false;
    return activity.scheduledTimestampMs > this.forgottenUpTo ? true : undefined;
  }

  add(activity: Activity): void {
    this.records.set(keyOf(activity), activity.scheduledTimestampMs);
    if (this.records.size <= this.maxRecords) return;
    const [key, scheduled] = this.records.entries().next().value as [string, number];
    this.records.delete(key);
    this.forgottenUpTo = Math.max(this.forgottenUpTo, scheduled);
  }

  delete(activity: Activity): void {
    this.records.delete(keyOf(activity));
  }
}
