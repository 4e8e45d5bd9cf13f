import { copyOf } from '../../copy.js';
import type { CallEvent, Events } from '../../events.js';
import { type Bytes, toText } from '../../message/bytes.js';
import type { Message } from '../../message/message.js';
import { housekeepingTimer, type Timer } from '../../time.js';
import { clipped, nameOf, type Outcome, outcomeOf, rpcCodeOf, uriOf } from '../observe/call-facts.js';
import { CallLog, type CallRecord } from './call-log.js';
import type { Payloads } from './contract.js';
import type { Ring } from './ring.js';
import { Series } from './series.js';

const MAX_PAYLOAD_BYTES = 64 * 1024;
const WATCH_MS = 5 * 60 * 1000;

function excerpt(bytes: string): string {
  return toText(copyOf(bytes.slice(0, MAX_PAYLOAD_BYTES)) as Bytes);
}

function payloadsIn({ request, response }: CallEvent): Payloads {
  // The response still has the id that the server was given.
  const answer = (response as Message | undefined)?.withId(request.id as Bytes);
  return { request: excerpt(request.bytes), response: excerpt(answer?.bytes ?? '') };
}

/** Clients' latest calls. They are recorded only while an operator looks, and their payloads only on request. */
export class Traffic {
  series = new Series();
  isCapturing = false;
  private readonly all = new CallLog();
  /** Kept apart, so that a flood of calls that succeed cannot push them out. */
  private readonly failures = new CallLog();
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
      this.all.forgetPayloads();
      this.failures.forgetPayloads();
    }
  }

  /** Where to look for calls with this outcome, or with any. */
  callsFor(outcome: Outcome | undefined): Ring<CallRecord> {
    return (outcome === undefined || outcome === 'ok' ? this.all : this.failures).calls;
  }

  payloadsOf(seq: number): Payloads | undefined {
    return this.all.payloads.get(seq) ?? this.failures.payloads.get(seq);
  }

  private record(event: CallEvent): void {
    const { server, client, principal, duration, request, response } = event;
    const at = Date.now();
    const outcome = outcomeOf(event);
    const call: CallRecord = {
      seq: this.all.calls.last + 1,
      at,
      server,
      client,
      principal,
      method: clipped(request.method),
      name: nameOf(event) ?? uriOf(event),
      outcome,
      code: event.code ?? rpcCodeOf(event),
      durationMs: duration,
      requestBytes: request.bytes.length,
      responseBytes: response?.wire.length ?? 0,
    };
    const payloads = this.isCapturing ? payloadsIn(event) : undefined;
    this.all.add(call, payloads);
    if (outcome !== 'ok') this.failures.add(call, payloads);
    // A subscription lasts as long as its client likes, and would flatten the latency chart.
    if (request.method === 'subscriptions/listen') return;
    this.series.add(at, server, duration, outcome !== 'ok' && outcome !== 'cancelled');
  }
}
