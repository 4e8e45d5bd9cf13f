import {
  ActivityFailure,
  type ActivityInput,
  ApplicationFailure,
  defaultPayloadConverter,
  log,
  scheduleActivity,
  TimeoutFailure,
  workflowInfo,
} from '@temporalio/workflow';
import type { Outcome } from '../../errors.js';
import {
  CALL_TOOL_SUFFIX,
  type CallToolInput,
  type FailureDetails,
  PING_ACTIVITY,
  type Pin,
  type PinOffer,
  stateLostMessage,
} from '../contract.js';

type Next = (input: ActivityInput) => Promise<unknown>;

export interface HeldPin extends Pin {
  /** Whether a call may have run there. Until one has, losing the pin loses nothing. */
  used: boolean;
  /** It was left to a run that has since ended, and took the scope with it. */
  ended?: boolean;
}

/** What one run leaves to the next at continue-as-new. */
export interface Handover {
  readonly runId: string;
  readonly pins: readonly [string, HeldPin][];
}

const ENDED_WITH_RUN = 'its connection was released when an earlier run ended.';

/**
 * One workflow's pins. A call without a pin goes to any worker, which runs it if the server is shared, and
 * otherwise offers a pin instead. Parallel first calls each get an offer, and all take the first to arrive.
 */
export class Pins {
  private held = new Map<string, HeldPin>();

  handOver(): Handover {
    return { runId: workflowInfo().runId, pins: [...this.held] };
  }

  /** A retry or a cron run gets the same headers as the run before it, and so a handover that was not for it. */
  adopt({ runId, pins }: Handover): void {
    this.held = new Map(pins);
    if (runId === workflowInfo().continuedFromExecutionRunId) return;
    for (const pin of this.held.values()) pin.ended = true;
  }

  async call(input: ActivityInput, next: Next): Promise<unknown> {
    const key = JSON.stringify([input.activityType, input.options.taskQueue]);
    const pin = this.held.get(key);
    if (pin?.ended) return this.moveOn(key, pin, input, 'not-sent', ENDED_WITH_RUN);
    if (pin) return this.callPinned(key, pin, input, next);
    const answer = await next(marked(input, {}));
    if (!isOffer(answer)) return answer;
    if (!this.held.has(key)) this.held.set(key, { ...answer[1], used: false });
    return again(input);
  }

  private async callPinned(key: string, pin: HeldPin, input: ActivityInput, next: Next): Promise<unknown> {
    const options = { ...input.options, taskQueue: pin.taskQueue, scheduleToStartTimeout: patienceOf(pin) };
    try {
      const result = await next({ ...marked(input, { scope: pin.scope }), options });
      pin.used = true;
      return result;
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      const outcome = outcomeOf(error.cause);
      pin.used ||= outcome !== 'not-sent';
      const loss = await lossBehind(error.cause, pin);
      if (loss === undefined) {
        if (outcome === 'not-sent' && wasNotPickedUp(error.cause)) return again(input);
        throw error;
      }
      return this.moveOn(key, pin, input, outcome, loss);
    }
  }

  /** Drops a pin that is no good any more. The call goes to a new one, unless the workflow has to be told. */
  private moveOn(
    key: string,
    pin: HeldPin,
    input: ActivityInput,
    outcome: Outcome,
    reason: string,
  ): Promise<unknown> {
    if (this.held.get(key) === pin) this.held.delete(key);
    if (!pin.used) return again(input);
    if (pin.onStateLoss === 'error' || outcome !== 'not-sent') throw stateLost(input, outcome, reason);
    log.warn(`${input.activityType} moves to a fresh connection: ${reason}`);
    return again(input);
  }
}

/** A worker counts as gone when it has picked up neither a call nor the ping after it. */
const patienceOf = (pin: Pin): number => Math.ceil(pin.workerTimeoutMs / 2);

const isOffer = (answer: unknown): answer is PinOffer => Array.isArray(answer) && answer[0] === 1;

function marked(input: ActivityInput, moorage: CallToolInput['moorage']): ActivityInput {
  const [call, ...rest] = input.args;
  return { ...input, args: [{ ...(call as CallToolInput), moorage }, ...rest] };
}

/** A new activity needs a new sequence number, so it starts from the top of the interceptors. */
function again({ activityType, args, options, typeInfo }: ActivityInput): Promise<unknown> {
  return scheduleActivity(activityType, args, options, typeInfo);
}

function detailsOf(failure: unknown): FailureDetails | undefined {
  return failure instanceof ApplicationFailure ? (failure.details?.[0] as FailureDetails) : undefined;
}

function wasNotPickedUp(failure: unknown): failure is TimeoutFailure {
  return failure instanceof TimeoutFailure && failure.timeoutType === 'SCHEDULE_TO_START';
}

function outcomeOf(failure: unknown): Outcome {
  if (!wasNotPickedUp(failure)) return detailsOf(failure)?.outcome ?? 'unknown';
  // The cause of a timeout is the failure of the attempt before, if there was one. The SDK leaves it out of a
  // TimeoutFailure, so it is read from the raw failure. Whatever cannot be read there counts as unknown.
  const raw = failure.failure;
  if (raw && !raw.cause) return 'not-sent';
  const [details] = raw?.cause?.applicationFailureInfo?.details?.payloads ?? [];
  try {
    return (details && defaultPayloadConverter.fromPayload<FailureDetails>(details).outcome) ?? 'unknown';
  } catch {
    return 'unknown';
  }
}

/** Why the pin is no good any more, if that is what this failure means. */
async function lossBehind(failure: Error | undefined, pin: Pin): Promise<string | undefined> {
  if (detailsOf(failure)?.scopeEnded) return 'its worker had released its connection.';
  if (!(failure instanceof TimeoutFailure)) return undefined;
  try {
    const options = { taskQueue: pin.taskQueue, scheduleToCloseTimeout: patienceOf(pin) };
    await scheduleActivity(PING_ACTIVITY, [], options);
    return undefined;
  } catch (error) {
    if ((error as Error).cause instanceof TimeoutFailure) return 'the worker that held it is gone.';
    throw error;
  }
}

/** Shaped like a `STATE_LOST` from a worker, so that a workflow needs one check for both. */
function stateLost({ activityType }: ActivityInput, outcome: Outcome, reason: string): ActivityFailure {
  const message = stateLostMessage(activityType.slice(0, -CALL_TOOL_SUFFIX.length), outcome, reason);
  const cause = ApplicationFailure.nonRetryable(message, 'STATE_LOST', { outcome } satisfies FailureDetails);
  return new ActivityFailure(message, activityType, undefined, 'NON_RETRYABLE_FAILURE', undefined, cause);
}
