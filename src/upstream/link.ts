import type { MoorageError } from '../errors.js';
import type { Message } from '../message/message.js';

export type LogSource = 'stderr' | 'stdout' | 'protocol';

export interface LinkListener {
  message(message: Message): void;
  /** The request with this id will get no answer; the link itself is fine. */
  failed(id: number, error: MoorageError): void;
  log(line: string, source: LogSource): void;
  /** The link broke. Called at most once, never synchronously, and never after `close`. */
  ended(error: MoorageError): void;
}

/** Carries messages to and from one server. */
export interface Link {
  readonly pid: number | undefined;
  /** Throws `OVERLOADED`, having sent nothing, when too much is already waiting to be written. */
  send(message: Message): void;
  /** Stops or resumes reading from the server. */
  setPaused(paused: boolean): void;
  keepHostAlive(on: boolean): void;
  /** Resolves when nothing of the link is left. Never rejects. */
  close(): Promise<void>;
}
