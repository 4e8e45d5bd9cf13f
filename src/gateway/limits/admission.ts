import type { ServerResponse } from 'node:http';
import { RPC_CODES } from '../../errors.js';
import type { Message } from '../../message/message.js';
import type { LimitError } from '../../routing/usage.js';
import { refuse } from '../http/refusal.js';
import type { Visitor } from '../visit.js';

export const RETRY_AFTER_SECONDS = '1';

/** These start no work. */
const FREE_NOTIFICATIONS = ['notifications/cancelled', 'notifications/initialized'];

/** A request that answers a question, or follows or cancels a task. */
function followsUp({ method, params }: Message): boolean {
  if (method.startsWith('tasks/')) return true;
  return params.requestState !== undefined || params.inputResponses !== undefined;
}

export function statusOf(error: LimitError): number {
  return error.isTotal ? 503 : 429;
}

export function refuseAtLimit(res: ServerResponse, error: LimitError): void {
  refuse(res, statusOf(error), error.message, {
    rpcCode: RPC_CODES.OVERLOADED,
    headers: { 'Retry-After': RETRY_AFTER_SECONDS },
  });
}

/**
 * Whether the messages are within the limits. If not, the request is refused.
 * `needsSession` if they open a session or wake a dormant one.
 */
export function admit(
  { res, account }: Visitor,
  messages: readonly Message[],
  needsSession: boolean,
): boolean {
  let calls = 0;
  let notifications = 0;
  for (const { kind, method } of messages) {
    if (kind === 'request') calls++;
    else if (kind === 'notification' && !FREE_NOTIFICATIONS.includes(method)) notifications++;
  }
  const requests = Math.max(calls + notifications, needsSession ? 1 : 0);
  const isFollowUp =
    calls === 1 && messages.length === 1 && !needsSession && followsUp(messages[0] as Message);
  const refusal = account.admit({ needsSession, calls, requests, isFollowUp });
  if (refusal) refuseAtLimit(res, refusal);
  return !refusal;
}
