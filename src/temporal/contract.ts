// What workflows and workers say to each other. It is recorded in histories, so every change must still
// replay old ones. This file is bundled into workflows: it imports nothing but types.
import type { Tool } from '@modelcontextprotocol/client';
import type { ErrorCode, Outcome } from '../errors.js';

export const CALL_TOOL_SUFFIX = '-callTool';
export const callToolActivity = (server: string): string => `${server}${CALL_TOOL_SUFFIX}`;
export const listToolsActivity = (server: string): string => `${server}-listTools`;
/** Does nothing. That it ran shows that a worker still polls its own task queue. */
export const PING_ACTIVITY = 'moorage-ping';

export interface ToolInfo {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: Tool['inputSchema'];
}

export interface CallToolInput {
  readonly toolName: string;
  readonly args?: Record<string, unknown> | undefined;
  /** Added by the interceptor. Without a scope, it asks for a pin. */
  readonly moorage?: { readonly scope?: string };
}

/** Where one workflow's calls to one server go. */
export interface Pin {
  readonly taskQueue: string;
  readonly scope: string;
  readonly workerTimeoutMs: number;
  readonly onStateLoss: 'error' | 'continue';
}

/** The answer to a call that asked for a pin, and was not run. No server can forge it: its results are objects. */
export type PinOffer = readonly [version: 1, pin: Pin];

/** The `type` of the `ApplicationFailure` behind a failed activity. */
export type FailureType = ErrorCode | 'OUTCOME_UNKNOWN' | 'RESULT_TOO_LARGE';

/** The first of a failure's `details`. */
export interface FailureDetails {
  /** Of all attempts together. */
  readonly outcome: Outcome;
  /** The worker no longer holds the scope that the call named. */
  readonly scopeEnded?: true;
}

/** Goes to a model, so it says what to do next. */
export function stateLostMessage(server: string, outcome: Outcome, reason: string): string {
  return (
    `This call ${outcome === 'not-sent' ? 'was not run' : 'may or may not have run'}. Server "${server}" was ` +
    'restarted, so anything that earlier calls set up in it is gone. Redo the steps that you still need, ' +
    `then carry on. The reason: ${reason}`
  );
}
