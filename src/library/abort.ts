import { MoorageError, messageOf } from '../errors.js';

const abortListeners = new WeakMap<AbortSignal, Set<() => void>>();

/** Returns the function that stops listening. Any number of calls on one signal cost it a single listener. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  let listeners = abortListeners.get(signal);
  if (!listeners) {
    const created = new Set<() => void>();
    // Newest first, so that cancelling a running call does not start one that waits behind it.
    const abortAll = (): void => {
      for (const each of [...created].reverse()) if (created.has(each)) each();
    };
    signal.addEventListener('abort', abortAll, { once: true });
    abortListeners.set(signal, created);
    listeners = created;
  }
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function cancelled(signal: AbortSignal, outcome: 'unknown' | 'not-sent'): MoorageError {
  return new MoorageError('CANCELLED', `Cancelled: ${messageOf(signal.reason)}`, {
    outcome,
    cause: signal.reason,
  });
}
