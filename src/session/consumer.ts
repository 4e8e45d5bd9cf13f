import type { Wire } from '../message/rope.js';
import type { LimitError } from '../routing/usage.js';

/** What an event is, if it is no JSON-RPC message. Only a browser session has these. */
export type Topic = 'stdio_log' | 'auth_challenge' | 'auth_settled' | 'transport_error';

/** Whatever currently receives one stream of a session. */
export interface Consumer {
  /** Whether it may come back and ask for events again. If not, nothing is kept once written. */
  readonly resumable: boolean;
  /**
   * Takes one message. Empty bytes only mark a position. Returns false when it is backed up, and then
   * calls `drained` on its attachment once it can take more.
   */
  write(bytes: Wire, eventId: string | undefined, topic?: Topic): boolean;
  /** Takes the notice of a gap, in place of a log message. */
  missed?(count: number, notice: string): void;
  /** The stream is finished, or has another consumer now. */
  end(): void;
}

/** A consumer's handle on its stream. It does nothing once another consumer has taken over. */
export interface Attachment {
  drained(): void;
  /** The consumer went away by itself. */
  dropped(): void;
}

/** The consumer of the responses to one delivery of requests, such as a POST. */
export interface Responder extends Consumer {
  /** Whether it can take anything besides the responses. */
  readonly canStream: boolean;
  /** Takes all the responses at once, in place of `write` and `end`. */
  reply(responses: readonly Wire[]): void;
  /** The response that follows says that a limit turned its request away. */
  limited?(error: LimitError): void;
}
