import type { Receiver } from '../../gateway/bare-link.js';
import type { Part } from '../../lines.js';

/** Below this, a line is cheaper to join to its neighbours than to write on its own. */
const JOINED_BYTES = 1024;

/** Sends each line between `before` and `after`. */
export function inParts(send: (...parts: Part[]) => void, before: string, after: string): Receiver {
  return (head, tail) => send(before, head.length < JOINED_BYTES ? head.toString() : head, tail + after);
}
