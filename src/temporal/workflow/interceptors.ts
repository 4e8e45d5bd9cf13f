import {
  ActivityFailure,
  type ActivityInput,
  CancelledFailure,
  defaultPayloadConverter,
  patched,
  type WorkflowInterceptors,
} from '@temporalio/workflow';
import { CALL_TOOL_SUFFIX, type CallToolInput } from '../contract.js';
import { type Handover, Pins } from './pins.js';

/** Names the patch, and the header that takes pins across continue-as-new. */
const FORMAT = 'moorage-pins-1';

function isToolCall({ activityType, args }: ActivityInput): boolean {
  const [input] = args as [Partial<CallToolInput>?];
  return activityType.endsWith(CALL_TOOL_SUFFIX) && typeof input?.toolName === 'string';
}

/** Strands shows a model only the outermost message, which Temporal sets to "Activity task failed". */
function withCauseInMessage(error: unknown): never {
  if (error instanceof ActivityFailure && error.cause && !(error.cause instanceof CancelledFailure)) {
    error.message = error.cause.message;
  }
  throw error;
}

/** Temporal calls this once for each run of a workflow. */
export function interceptors(): WorkflowInterceptors {
  const pins = new Pins();
  return {
    inbound: [
      {
        execute(input, next) {
          const carried = input.headers[FORMAT];
          if (carried) pins.adopt(defaultPayloadConverter.fromPayload<Handover>(carried));
          return next(input);
        },
      },
    ],
    outbound: [
      {
        scheduleActivity(input, next) {
          // A history from before this plugin gets the very promise that it had: one more `then` could
          // change the order in which parallel branches wake up.
          if (!isToolCall(input) || !patched(FORMAT)) return next(input);
          return pins.call(input, next).catch(withCauseInMessage);
        },
        continueAsNew(input, next) {
          const handover = pins.handOver();
          if (handover.pins.length === 0) return next(input);
          return next({
            ...input,
            headers: { ...input.headers, [FORMAT]: defaultPayloadConverter.toPayload(handover) },
          });
        },
      },
    ],
  };
}
