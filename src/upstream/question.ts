import { MoorageError } from '../errors.js';
import { failure } from '../message/build.js';
import type { Message } from '../message/message.js';

/** A request from a server to its client: sampling, elicitation, roots or anything else. It is settled once. */
export class Question {
  /** Set by whoever passes the question on, to hear that the server no longer wants the answer. */
  onWithdrawn: ((reason: string) => void) | undefined;
  /** Set by whoever must wait for the answer. */
  onSettled: (() => void) | undefined;
  private open = true;

  constructor(
    readonly message: Message,
    private readonly send: (message: Message) => void,
    private readonly settled: () => void,
  ) {}

  /** The response's own id does not matter. */
  answer(response: Message): void {
    if (!this.open) return;
    this.send(response.withId(this.message.id));
    this.settle();
  }

  refuse(reason: string): void {
    this.answer(failure(new MoorageError('QUESTION_REFUSED', reason)));
  }

  /** Passes on the client's progress toward an answer. */
  progress(notification: Message): void {
    if (this.open) this.send(notification);
  }

  withdraw(reason: string): void {
    if (!this.open) return;
    this.settle();
    this.onWithdrawn?.(reason);
  }

  private settle(): void {
    this.open = false;
    this.settled();
    this.onSettled?.();
  }
}
