import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '@temporalio/activity';
import { messageOf } from '../errors.js';

/** A worker's connection cannot abort a request, so this is also how long one can outlive the worker. */
const POLL_MS = 6000;
const RETRY_MS = 2000;

// Values of Temporal's enums, whose package is not a peer of this one.
const CLOSE_EVENT_ONLY = 2;
const STARTED_BY_RETRY = 2;
const STARTED_BY_CRON = 3;
const GRPC_NOT_FOUND = 5;

/**
 * Waits until the workflow of an activity has ended, and is false if `isWanted` turned false first. Asking
 * Temporal works for every ending, also for a termination or a timeout, in which no workflow code runs.
 * Continue-as-new is no ending. A retry or a cron run starts from the beginning, so the run before it has ended.
 */
export async function workflowEnd({ client, info, log }: Context, isWanted: () => boolean): Promise<boolean> {
  let execution = info.workflowExecution;
  let hasWarned = false;
  while (execution && isWanted()) {
    const request = {
      namespace: info.namespace,
      execution,
      historyEventFilterType: CLOSE_EVENT_ONLY,
      waitNewEvent: true,
      skipArchival: true,
    };
    try {
      const { history } = await client.withDeadline(Date.now() + POLL_MS, () =>
        client.workflowService.getWorkflowExecutionHistory(request),
      );
      const [closing] = history?.events ?? [];
      if (!closing) continue;
      const { newExecutionRunId, initiator } = closing.workflowExecutionContinuedAsNewEventAttributes ?? {};
      if (!newExecutionRunId || initiator === STARTED_BY_RETRY || initiator === STARTED_BY_CRON) break;
      execution = { workflowId: execution.workflowId, runId: newExecutionRunId };
    } catch (error) {
      if ((error as { code?: unknown }).code === GRPC_NOT_FOUND) break;
      if (!hasWarned && isWanted())
        log.warn(`Cannot see whether the workflow has ended: ${messageOf(error)}`);
      hasWarned = true;
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }
  return isWanted();
}
