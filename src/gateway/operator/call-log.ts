import type { CallView, Payloads } from './contract.js';
import { Ring } from './ring.js';

const MAX_CALLS = 2000;
const MAX_CAPTURED_BYTES = 8 * 1024 * 1024;

export type CallRecord = Omit<CallView, 'hasPayloads'>;

function sizeOf({ request, response }: Payloads): number {
  return request.length + response.length;
}

/** The latest calls of some kind, and the payloads of as many of them as fit. */
export class CallLog {
  readonly calls = new Ring<CallRecord>(MAX_CALLS);
  /** By `seq`, oldest first. */
  readonly payloads = new Map<number, Payloads>();
  private capturedBytes = 0;

  add(call: CallRecord, payloads: Payloads | undefined): void {
    this.calls.push(call);
    if (!payloads) return;
    this.payloads.set(call.seq, payloads);
    this.capturedBytes += sizeOf(payloads);
    for (const [seq, kept] of this.payloads) {
      if (this.capturedBytes <= MAX_CAPTURED_BYTES && this.payloads.size <= MAX_CALLS) break;
      this.payloads.delete(seq);
      this.capturedBytes -= sizeOf(kept);
    }
  }

  forgetPayloads(): void {
    this.payloads.clear();
    this.capturedBytes = 0;
  }
}
