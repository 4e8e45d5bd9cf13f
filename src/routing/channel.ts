import type { IncomingHttpHeaders } from 'node:http';
import { MoorageError, messageOf } from '../errors.js';
import { failure } from '../message/build.js';
import type { Message } from '../message/message.js';
import type { LogSource } from '../upstream/link.js';
import type { Question } from '../upstream/question.js';

export type { Question };

/** Takes what a server sends of its own accord. */
export interface Audience {
  /** It hears nothing until its client comes back, which may be never. */
  readonly isAway?: boolean;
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
  /** Of a modern request that came by HTTP: they must agree with its arguments. */
  readonly headers?: IncomingHttpHeaders | undefined;
  answer(response: Message): void;
  fail(error: MoorageError): void;
}

export interface Cancellable {
  /** Tells the server, and returns true, if it has the request. The caller hears nothing more. */
  cancel(reason: string): boolean;
  /** Lets the pool call `reclaim` when it needs this request's connection; `undefined` withdraws. */
  offer?(reclaim: (() => void) | undefined): void;
}

/** For a request that was settled on the spot. */
export const SETTLED: Cancellable = { cancel: () => false };

/** Answers on the spot. */
export function settle(caller: Caller, response: Message): Cancellable {
  caller.answer(response);
  return SETTLED;
}

/** Fails on the spot. */
export function turnAway(caller: Caller, error: MoorageError): Cancellable {
  caller.fail(error);
  return SETTLED;
}

/** Hears from the connections that are one session's own. Never called from within `prestart`. */
export interface ProcessWatcher {
  /** A line of stderr, noise on stdout, or a note on the protocol. Secrets are masked, and floods are cut. */
  log(line: string, source: LogSource): void;
  /** The server died, was killed, did not start, or found no place. Comes after its last line, and after its requests have failed. */
  ended(error: MoorageError): void;
}

/** One client's way to a server, or to several. */
export interface Channel {
  request(message: Message, caller: Caller): Cancellable;
  /**
   * Starts the session's own process now, for its first handshake to use in place of the catalog.
   * Call it once, before any request. A shared server starts nothing and tells `watcher` nothing; a remote one
   * connects at the handshake. `suspend` and `close` stop the process.
   */
  prestart?(watcher: ProcessWatcher): void;
  /** Lets go of the servers that the client's principal may no longer use. */
  review?(): void;
  notify(message: Message): void;
  holdsTask(taskId: unknown): boolean;
  /** Holds the server back for a client that reads slowly. False if that would hold up others too. */
  throttle(on: boolean): boolean;
  /** The client has been away long enough to give way at `maxConnections`; `undefined` withdraws the offer. */
  offer(reclaim: (() => void) | undefined): void;
  /** Lets go of every connection, and keeps what `resume` needs. */
  suspend(): void;
  resume(): void;
  close(): void;
}

/** Passes everything on to another caller. A subclass changes one part. */
export class Relay implements Caller {
  readonly timeout: number | undefined;
  readonly headers: IncomingHttpHeaders | undefined;

  constructor(protected readonly caller: Caller) {
    this.timeout = caller.timeout;
    this.headers = caller.headers;
  }

  answer(response: Message): void {
    this.caller.answer(response);
  }

  fail(error: MoorageError): void {
    this.caller.fail(error);
  }

  notification(message: Message): void {
    this.caller.notification(message);
  }

  question(question: Question): void {
    this.caller.question(question);
  }
}

/** A result is not checked on its way in, so anything that looks inside one may find it broken. */
export function rewritten(response: Message, change: (response: Message) => Message): Message {
  try {
    return change(response);
  } catch (cause) {
    const message = `The server's answer could not be read: ${cause instanceof SyntaxError ? 'not JSON' : messageOf(cause)}`;
    return failure(new MoorageError('BAD_RESPONSE', message, { outcome: 'answered' }));
  }
}

class MappedAnswer extends Relay {
  constructor(
    caller: Caller,
    private readonly change: (response: Message) => Message,
  ) {
    super(caller);
  }

  override answer(response: Message): void {
    super.answer(rewritten(response, this.change));
  }
}

/** A caller that hears all that `caller` would, with the response passed through `change`. */
export function mapAnswer(caller: Caller, change: (response: Message) => Message): Caller {
  return new MappedAnswer(caller, change);
}
