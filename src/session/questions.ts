import { cancellation } from '../message/build.js';
import { type Message, sameId } from '../message/message.js';
import type { Audience, Question } from '../routing/channel.js';
import type { Stream } from './stream.js';

const MAX_OPEN_QUESTIONS = 1000;

/** The questions put to one client, under ids of the session's own: they may come from several connections. */
export class Questions {
  /** Most sessions are never asked anything. */
  private open: Map<number, Question> | undefined;
  private nextId = 1;

  /** `client` hears of a question that is withdrawn. */
  constructor(private readonly client: Pick<Audience, 'notification'>) {}

  get any(): boolean {
    return (this.open?.size ?? 0) > 0;
  }

  startFrom(id: number): void {
    this.nextId = id;
  }

  put(question: Question, stream: Stream): void {
    this.open ??= new Map();
    if (this.open.size >= MAX_OPEN_QUESTIONS) {
      question.refuse(`The client has ${MAX_OPEN_QUESTIONS} requests that it has not answered`);
      return;
    }
    const id = this.nextId++;
    this.open.set(id, question);
    question.onWithdrawn = (reason) => {
      if (this.take(id)) this.client.notification(cancellation(id, reason));
    };
    stream.ask(question.message.withId(id).bytes, () =>
      this.take(id)?.refuse('The client was away or not reading, and never saw this request'),
    );
  }

  isOpen(response: Message): boolean {
    return this.open?.has(Number(response.id)) ?? false;
  }

  /** An answer to no open question is late, and is ignored. */
  answer(response: Message): void {
    this.take(Number(response.id))?.answer(response);
  }

  /** False if the progress is for no open question. */
  progress(notification: Message): boolean {
    for (const question of this.open?.values() ?? []) {
      if (!question.message.token || !sameId(question.message.token, notification.token)) continue;
      question.progress(notification);
      return true;
    }
    return false;
  }

  refuseAll(reason: string): void {
    for (const id of this.open?.keys() ?? []) this.take(id)?.refuse(reason);
    this.open = undefined;
  }

  private take(id: number): Question | undefined {
    const question = this.open?.get(id);
    this.open?.delete(id);
    return question;
  }
}
