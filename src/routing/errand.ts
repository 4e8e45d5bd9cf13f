import { MoorageError } from '../errors.js';
import { type Bytes, encodeJson } from '../message/bytes.js';
import { entriesOf, withParams } from '../message/edit.js';
import { LISTS } from '../message/era.js';
import type { Message } from '../message/message.js';
import { allPages } from '../message/pages.js';
import { expectResult } from '../message/read.js';
import type { Audience, Caller, Cancellable } from './channel.js';

export type Send = (message: Message, caller: Caller) => Cancellable;

/** Requests that Moorage makes on a client's behalf, as promises that are all cancelled together. */
export class Errands implements Cancellable {
  private readonly open = new Map<Cancellable, (error: MoorageError) => void>();
  private cancelled: MoorageError | undefined;

  constructor(
    private readonly audience: Audience,
    private readonly timeout?: number,
  ) {}

  /** Resolves with the response, also if that is an error. */
  ask(send: Send, message: Message): Promise<Message> {
    let call: Cancellable | undefined;
    return new Promise<Message>((answer, fail) => {
      if (this.cancelled) throw this.cancelled;
      call = send(message, {
        timeout: this.timeout,
        answer,
        fail,
        notification: (notification) => this.audience.notification(notification),
        question: (question) => this.audience.question(question),
      });
      this.open.set(call, fail);
    }).finally(() => call && this.open.delete(call));
  }

  /** Every entry of a list, as bytes, and the least of its pages' cache hints. */
  async list(send: Send, first: Message): Promise<{ entries: Bytes[]; ttlMs: number }> {
    const key = LISTS.get(first.method)?.key ?? 'tasks';
    let ttlMs = Infinity;
    const entries = await allPages(key, async ({ cursor }) => {
      const page = cursor === undefined ? first : withParams(first, [], { cursor: encodeJson(cursor) });
      const response = expectResult(await this.ask(send, page));
      const { result } = response;
      ttlMs = Math.min(ttlMs, typeof result.ttlMs === 'number' ? result.ttlMs : 0);
      return { [key]: Array.isArray(result[key]) && entriesOf(response, key), nextCursor: result.nextCursor };
    });
    return { entries: entries as Bytes[], ttlMs };
  }

  cancel(reason: string): boolean {
    const error = new MoorageError('CANCELLED', reason);
    this.cancelled = error;
    for (const [call, fail] of this.open) {
      call.cancel(reason);
      fail(error);
    }
    return false;
  }
}

/** Takes `next` once `preparation` has resolved, unless it is cancelled first. A rejection fails `caller`. */
export function afterward<T>(
  preparation: Promise<T>,
  caller: Caller,
  next: (prepared: T) => Cancellable,
  errands?: Errands,
): Cancellable {
  let step: Cancellable | undefined;
  let isCancelled = false;
  preparation.then(
    (prepared) => {
      if (!isCancelled) step = next(prepared);
    },
    (error: MoorageError) => isCancelled || caller.fail(error),
  );
  return {
    cancel(reason) {
      isCancelled = true;
      errands?.cancel(reason);
      return step?.cancel(reason) ?? false;
    },
  };
}
