import type { CallEvent, Events } from '../../events.js';
import { type Bytes, toText } from '../../message/bytes.js';
import { housekeepingTimer, type Timer } from '../../time.js';
import { clipped } from '../observe/call-facts.js';
import type { CallView, Payloads } from './contract.js';
import { Ring } from './ring.js';
import { Series } from './series.js';

const MAX_CALLS = 2000;
const MAX_PAYLOAD_BYTES = 64 * 1024;
const MAX_CAPTURED_BYTES = 16 * 1024 * 1024;
const WATCH_MS = 5 * 60 * 1000;

export function subjectOf({ name, uri }: Record<string, unknown>): string | undefined {
  const subject = name ?? uri;
  return typeof subject === 'string' ? clipped(subject) : undefined;
}

/** Clients' latest calls. They are recorded only while an operator looks, and their payloads only on request. */
export class Traffic {
  readonly calls = new Ring<Omit<CallView, 'hasPayloads'>>(MAX_CALLS);
  series = new Series();
  isCapturing = false;
  private readonly payloads = new Map<number, Payloads>();
  private capturedBytes = 0;
  private unsubscribe: (() => void) | undefined;
  private timer: Timer;

  constructor(private readonly events: Events) {}

  /** Records from now until a while after the last look. Capture ends with that too. */
  watch(): void {
    if (!this.unsubscribe) this.series = new Series();
    this.unsubscribe ??= this.events.subscribeToCalls((event) => this.record(event));
    clearTimeout(this.timer);
    this.timer = housekeepingTimer(WATCH_MS, () => this.stop());
  }

  stop(): void {
    clearTimeout(this.timer);
    this.unsubscribe?.();
    this.unsubscribe = undefined;
    this.capture(false);
  }

  /** Turning it off forgets every payload. */
  capture(on: boolean): void {
    this.isCapturing = on;
    if (on) {
      this.watch();
    } else {
      this.payloads.clear();
      this.capturedBytes = 0;
    }
  }

  payloadsOf(seq: number): Payloads | undefined {
    return this.payloads.get(seq);
  }

  private record({ server, client, principal, outcome, code, duration, request, response }: CallEvent): void {
    const at = Date.now();
    const seq = this.calls.last + 1;
    this.calls.push({
      seq,
      at,
      server,
      client,
      principal,
      method: clipped(request.method),
      name: subjectOf(request.params),
      outcome,
      code,
      durationMs: duration,
      requestBytes: request.bytes.length,
      responseBytes: response?.bytes.length ?? 0,
    });
    this.series.add(at, server, duration, outcome === 'error' || outcome === 'failed');
    if (this.isCapturing) this.keep(seq, request.bytes, response?.bytes ?? '');
  }

  private keep(seq: number, ...messages: [string, string]): void {
    const [request, response] = messages.map((bytes) =>
      toText(structuredClone(bytes.slice(0, MAX_PAYLOAD_BYTES)) as Bytes),
    ) as [string, string];
    this.payloads.set(seq, { request, response });
    this.capturedBytes += request.length + response.length;
    for (const [old, kept] of this.payloads) {
      if (this.capturedBytes <= MAX_CAPTURED_BYTES && old > seq - MAX_CALLS) break;
      this.payloads.delete(old);
      this.capturedBytes -= kept.request.length + kept.response.length;
    }
  }
}
