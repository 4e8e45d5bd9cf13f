import { cancellation } from '../message/build.js';
import type { Bytes } from '../message/bytes.js';
import { type Message, sameId } from '../message/message.js';
import type { Question } from '../routing/channel.js';
import type { Stream } from './stream.js';

const MAX_OPEN_QUESTIONS = 1000;

/** The questions put to one client, under ids of the session's own: they may come from several connections. */
export class Questions {
  private readonly open = new Map<number, Question>();
  private nextId = 1;

  /** `notify` tells the client of a question that is withdrawn. */
  constructor(private readonly notify: (bytes: Bytes) => void) {}

  get any(): boolean {
    return this.open.size > 0;
  }

  startFrom(id: number): void {
    this.nextId = id;
  }

  put(question: Question, stream: Stream): void {
    if (this.open.size >= MAX_OPEN_QUESTIONS) {
      question.refuse(`The client has ${MAX_OPEN_QUESTIONS} requests that it has not answered`);
      return;
    }
    const id = this.nextId++;
    this.open.set(id, question);
    question.onWithdrawn = (reason) => {
      if (this.open.delete(id)) this.notify(cancellation(id, reason).bytes);
    };
    stream.ask(question.message.withId(id).bytes, () =>
      this.take(id)?.refuse('The client was away or not reading, and never saw this request'),
    );
  }

  isOpen(response: Message): boolean {
    return this.open.has(Number(response.id));
  }

  /** An answer to no open question is late, and is ignored. */
  answer(response: Message): void {
    this.take(Number(response.id))?.answer(response);
  }

  /** False if the progress is for no open question. */
  progress(notification: Message): boolean {
    for (const question of this.open.values()) {
      if (!question.message.token || !sameId(question.message.token, notification.token)) continue;
      question.progress(notification);
      return true;
    }
    return false;
  }

  refuseAll(reason: string): void {
    for (const id of this.open.keys()) this.take(id)?.refuse(reason);
  }

  private take(id: number): Question | undefined {
    const question = this.open.get(id);
    this.open.delete(id);
    return question;
  }
}
