import type { MoorageError } from '../errors.js';
import type { Message } from '../message/message.js';
import type { Secrets } from './secrets.js';

export type LogSource = 'stderr' | 'stdout' | 'protocol';

export interface LinkListener {
  /** `related` is the id of the request whose response stream carried it, where the transport shows that. */
  message(message: Message, related?: number): void;
  /** The request with this id will get no answer; the link itself is fine. */
  failed(id: number, error: MoorageError): void;
  log(line: string, source: LogSource): void;
  /**
   * The server has forgotten this link's session, so the link takes nothing new. Each request that it refused
   * for that reason then fails with `REMOTE_SESSION_EXPIRED`; the others run to their end.
   */
  expired(): void;
  /** The link broke. Called at most once, never synchronously, and never after `close`. */
  ended(error: MoorageError): void;
}

/** Carries messages to and from one server. Requests have ids that are positive integers, each used once. */
export interface Link {
  readonly pid: number | undefined;
  /** Throws `OVERLOADED`, having sent nothing, when too much is already waiting to be written. */
  send(message: Message): void;
  /** Stops or resumes reading from the server. */
  setPaused(paused: boolean): void;
  keepHostAlive(on: boolean): void;
  /** Whether it has waited for a person to log in during the last `ms` milliseconds. */
  hasAwaitedPerson?(ms: number): boolean;
  /** What the server has been given, and may echo, that must stay out of the log. */
  secrets?(): Secrets;
  /** Resolves when nothing of the link is left. Never rejects. */
  close(): Promise<void>;
}
