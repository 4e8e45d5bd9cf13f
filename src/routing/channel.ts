import type { MoorageError } from '../errors.js';
import type { Message } from '../message/message.js';
import type { Question } from '../upstream/question.js';

export type { Question };

/** Takes what a server sends of its own accord. */
export interface Audience {
  notification(message: Message): void;
  question(question: Question): void;
}

/**
 * Takes what belongs to one request. It hears exactly one of `answer` and `fail`, unless it cancels first;
 * either may come before `request` returns. The response's id is not yet the caller's own.
 */
export interface Caller extends Audience {
  /** Milliseconds from now, waits included, in place of the server's `callTimeout`. */
  readonly timeout?: number | undefined;
  answer(response: Message): void;
  fail(error: MoorageError): void;
}

export interface Cancellable {
  /** Tells the server, and returns true, if it has the request. The caller hears nothing more. */
  cancel(reason: string): boolean;
}

/** For a request that was settled on the spot. */
export const SETTLED: Cancellable = { cancel: () => false };

/** One client's way to a server. */
export interface Channel {
  request(message: Message, caller: Caller): Cancellable;
  notify(message: Message): void;
  /** Holds the server back for a client that reads slowly. False if that would hold up others too. */
  throttle(on: boolean): boolean;
  /** The client has been away long enough to give way at `maxConnections`; `undefined` withdraws the offer. */
  offer(reclaim: (() => void) | undefined): void;
  /** Lets go of every connection, and keeps what `resume` needs. */
  suspend(): void;
  resume(): void;
  close(): void;
}

/** A caller that hears all that `caller` would, with the response passed through `change`. */
export function mapAnswer(caller: Caller, change: (response: Message) => Message): Caller {
  return {
    timeout: caller.timeout,
    answer: (response) => caller.answer(change(response)),
    fail: (error) => caller.fail(error),
    notification: (message) => caller.notification(message),
    question: (question) => caller.question(question),
  };
}
