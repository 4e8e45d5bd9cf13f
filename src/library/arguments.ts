import type { Duration } from '../config/index.js';
import { duration } from '../config/quantities.js';
import { MoorageError } from '../errors.js';
import type { RequestOptions, ScopeOptions } from './types.js';

const MAX_SCOPE_LENGTH = 1024;

/** A misspelt option would leave a call without its timeout, or in the scope of strangers. */
export function refuseUnknownOptions(options: object): void {
  for (const key in options) {
    if (key === 'scope' || key === 'signal' || key === 'timeout' || key === 'onProgress') continue;
    throw new MoorageError(
      'INVALID_ARGUMENT',
      `There is no option ${JSON.stringify(key)}. A call takes scope, signal, timeout and onProgress`,
    );
  }
}

export function durationOf(name: string, value: Duration | undefined): number | undefined {
  if (value === undefined) return undefined;
  const ms = typeof value === 'number' ? value : duration.safeParse(value).data;
  if (ms !== undefined && ms >= 0) return ms;
  throw new MoorageError('INVALID_ARGUMENT', `${name} must be milliseconds, or text such as "30s" or "5m"`);
}

export function timeoutOf({ timeout }: RequestOptions): number | undefined {
  const ms = durationOf('timeout', timeout);
  return ms === 0 ? Infinity : ms;
}

/** Checked before anything is asked for: a wrong one would otherwise throw with the call or lease under way. */
export function signalOf({ signal }: RequestOptions): AbortSignal | undefined {
  if (!signal || typeof signal.addEventListener === 'function') return signal;
  throw new MoorageError('INVALID_ARGUMENT', 'signal must be an AbortSignal, such as controller.signal');
}

/** An empty or non-string scope is refused: it is usually a missing id, and would join strangers in one scope. */
export function scopeOf({ scope }: ScopeOptions): string | undefined {
  if (
    scope === undefined ||
    (typeof scope === 'string' && scope !== '' && scope.length <= MAX_SCOPE_LENGTH)
  ) {
    return scope;
  }
  throw new MoorageError('INVALID_ARGUMENT', `scope must be a string of 1 to ${MAX_SCOPE_LENGTH} characters`);
}

/** Gives the options for each step of a job that has one `timeout` in all. */
export function countdown(options: RequestOptions): () => RequestOptions {
  const deadline = performance.now() + (timeoutOf(options) ?? Infinity);
  if (deadline === Infinity) return () => options;
  return () => ({ ...options, timeout: Math.max(1, Math.ceil(deadline - performance.now())) });
}
