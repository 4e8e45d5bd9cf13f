import { hash, randomBytes } from 'node:crypto';
import { invalidParams } from '../../message/build.js';
import { canonicalJson } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { housekeepingTimer, type Timer } from '../../time.js';
import { type Caller, type Cancellable, settle } from '../channel.js';
import type { Client } from '../endpoint.js';
import type { BridgedCall } from './bridged-call.js';

const MAX_PARKED = 10_000;

interface Parked {
  readonly call: BridgedCall;
  readonly claim: string;
  /** What it is counted with while it waits: its request and, once it has finished, its outcome. */
  bytes: number;
  timer: Timer;
}

/** A state is good only for the client and the request that it was given to. */
function claimOf({ principal, session, scope }: Client, { method, params }: Message): string {
  const parts = [principal?.name, session, scope, method, params.name, params.uri, params.arguments ?? {}];
  return hash('sha256', canonicalJson(parts), 'base64');
}

/**
 * One server's calls that wait for a retry, by `requestState`. A state is unguessable and works once. Like a session
 * that holds no stream, a call gives way at `maxConnections` after `detachGrace`, and ends after `sessionTimeout`.
 */
export class ParkedCalls {
  private readonly byState = new Map<string, Parked>();
  private readonly mark = randomBytes(9).toString('base64url');
  /** Those that the server has answered, oldest first. They hold no connection, so `maxConnections` is no bound. */
  private readonly finished = new Set<Parked>();
  private finishedBytes = 0;

  /** The state for the call's retry, or undefined if there is no room. */
  add(call: BridgedCall): string | undefined {
    if (this.byState.size >= MAX_PARKED) return undefined;
    const { client, server } = call.bridge;
    const { detachGrace, sessionTimeout } = server.settings;
    const state = (client.statePrefix ?? '') + randomBytes(24).toString('base64url') + this.mark;
    const giveUp = (): void => void call.cancel('The client did not come back with its input');
    const grace = Math.min(detachGrace, sessionTimeout);
    const parked: Parked = {
      call,
      claim: claimOf(client, call.request),
      bytes: call.request.bytes.length,
      timer: housekeepingTimer(grace, () => {
        parked.timer = housekeepingTimer(sessionTimeout - grace, giveUp);
        call.offer(giveUp);
      }),
    };
    this.byState.set(state, parked);
    client.usage?.addCalls(1, parked.bytes);
    return state;
  }

  /** Whether the state was given out here, even if its call has since ended. */
  issued(state: unknown): boolean {
    return typeof state === 'string' && state.endsWith(this.mark);
  }

  /** Undefined if the request is no retry. */
  resume(client: Client, request: Message, caller: Caller): Cancellable | undefined {
    const state = request.params.requestState as string | undefined;
    if (state === undefined) return undefined;
    const parked = this.byState.get(state);
    if (parked?.claim !== claimOf(client, request)) {
      return settle(
        caller,
        invalidParams('This requestState is unknown, used or expired. The call that it names may have run'),
      );
    }
    this.forget(state);
    return parked.call.resume(request, caller);
  }

  /**
   * The call's outcome waits for its retry too. Past `maxMessageBytes` in all, the oldest are given up, and never the
   * newest. A principal pushes out its own before anyone else's.
   */
  keepOutcome(state: string, bytes: number): void {
    const newest = this.byState.get(state);
    if (!newest) return;
    const { client, server } = newest.call.bridge;
    client.usage?.addBytes(bytes);
    newest.bytes += bytes;
    this.finishedBytes += newest.bytes;
    for (const ownOnly of [true, false]) {
      for (const { call } of this.finished) {
        if (this.finishedBytes <= server.settings.maxMessageBytes) break;
        if (!ownOnly || call.bridge.client.principal?.name === client.principal?.name)
          call.cancel('Too many results are waiting for their clients');
      }
    }
    this.finished.add(newest);
  }

  forget(state: string): void {
    const parked = this.byState.get(state);
    if (!parked) return;
    clearTimeout(parked.timer);
    parked.call.bridge.client.usage?.addCalls(-1, -parked.bytes);
    if (this.finished.delete(parked)) this.finishedBytes -= parked.bytes;
    this.byState.delete(state);
  }

  clear(): void {
    for (const state of this.byState.keys()) this.forget(state);
  }
}
