import { copyOf } from '../copy.js';
import type { QueuedEvent } from './backlog.js';

const AT_LEAST = 1000;
const MAX_ID_LENGTH = 256;

export type Trace = Pick<QueuedEvent, 'seq' | 'requestId' | 'onLost'>;

/** The latest questions and responses that were written but are no longer kept. If one never arrived, somebody is waiting. */
export class Forgotten {
  private readonly traces: Trace[] = [];

  add({ seq, requestId, onLost }: Trace): void {
    if (requestId && requestId.length > MAX_ID_LENGTH) return;
    const id = requestId && copyOf(requestId);
    if (this.traces.push({ seq, requestId: id, onLost }) > 2 * AT_LEAST) this.traces.splice(0, AT_LEAST);
  }

  after(seq: number): Trace[] {
    return this.traces.filter((trace) => trace.seq > seq);
  }
}
