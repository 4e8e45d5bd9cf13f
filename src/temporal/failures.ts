import { ApplicationFailure } from '@temporalio/activity';
import { type ErrorCode, HttpError, type MoorageError } from '../errors.js';
import type { FailureDetails, FailureType } from './contract.js';

/** A server's words can be of any length, and a failure is a payload too. */
const MAX_MESSAGE_LENGTH = 8000;

/** Another attempt would fail in the same way, or would hide the failure from the workflow. */
const PERMANENT = new Set<ErrorCode>([
  'CONFIG_INVALID',
  'UNKNOWN_SERVER',
  'INVALID_ARGUMENT',
  'LOGIN_REQUIRED',
  'LOGIN_FAILED',
  'WRONG_ERA',
  'STATE_LOST',
  'MESSAGE_TOO_LARGE',
  'BAD_RESPONSE',
  'SERVER_ERROR',
]);

export function mayPass(error: MoorageError): boolean {
  if (error instanceof HttpError) return error.status >= 500 || error.status === 408 || error.status === 429;
  return !PERMANENT.has(error.code);
}

export function failure(
  type: FailureType,
  message: string,
  details: FailureDetails,
  retry: 'retryable' | 'final' = 'final',
): ApplicationFailure {
  return ApplicationFailure.create({
    type,
    message: message.slice(0, MAX_MESSAGE_LENGTH),
    nonRetryable: retry === 'final',
    details: [details],
  });
}

/** Left to Temporal, a result over its limit is a retryable failure, and the tool would run again and again. */
export function withinLimit<Result>(result: Result, what: string, maxResultBytes: number): Result {
  if (maxResultBytes === Infinity) return result;
  const bytes = Buffer.byteLength(JSON.stringify(result));
  if (bytes <= maxResultBytes) return result;
  throw failure(
    'RESULT_TOO_LARGE',
    `${what} ran, but its result of ${bytes} bytes is more than Temporal can carry (maxResultBytes is ` +
      `${maxResultBytes}). Ask for less at a time, or for the result to be written to a file. An operator can ` +
      'give the worker external storage, or a payload codec and a higher maxResultBytes.',
    { outcome: 'answered' },
  );
}
