import type { MoorageError } from '../../errors.js';
import type { Message } from '../../message/message.js';
import { housekeepingTimer, type Timer } from '../../time.js';
import type { Caller, Cancellable, Question } from '../channel.js';
import type { Route } from '../route.js';
import type { Server } from '../server.js';
import { ACKNOWLEDGED } from './listen-filter.js';
import { OpenListen } from './listens.js';

export const RELISTEN_MS = 1000;

/** A listen on a modern server. Once acknowledged it outlives connections, as a session's subscriptions do. */
export class Listen extends OpenListen implements Caller {
  readonly timeout = Infinity;
  private call: Cancellable | undefined;
  private retryTimer: Timer;

  constructor(
    private readonly route: () => Route,
    server: Server,
    request: Message,
    caller: Caller,
  ) {
    super(server.listens, request, caller);
  }

  start(): this {
    this.call = this.route().request(this.request, this);
    return this;
  }

  notification(message: Message): void {
    if (message.method !== ACKNOWLEDGED) this.tell(message);
    else if (!this.granted) this.acknowledge(message);
    else this.catchUp();
  }

  question(question: Question): void {
    this.caller.question(question);
  }

  answer(response: Message): void {
    this.end(response.kind === 'error' ? response : undefined);
  }

  fail(error: MoorageError): void {
    if (this.isOver) return;
    // A server that has lost the modern era is reached by the client's next listen, over the bridge.
    if (this.granted && error.code === 'WRONG_ERA') this.end();
    else if (this.granted) this.retryTimer = housekeepingTimer(RELISTEN_MS, () => this.start());
    else if (this.cancel(error.message)) this.caller.fail(error);
  }

  protected release(reason: string): void {
    clearTimeout(this.retryTimer);
    this.call?.cancel(reason);
  }
}
