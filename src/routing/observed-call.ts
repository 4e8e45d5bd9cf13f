import type { MoorageError } from '../errors.js';
import type { CallEvent } from '../events.js';
import type { Message } from '../message/message.js';
import { type Caller, type Cancellable, Relay } from './channel.js';
import type { Client, Endpoint } from './endpoint.js';

/** Reports a client's request when it ends. It is on the path only while someone subscribes to calls. */
export class ObservedCall extends Relay implements Cancellable {
  /** Set by whoever sends the request. */
  call: Cancellable | undefined;
  private readonly startedAt = performance.now();
  private isOver = false;

  constructor(
    caller: Caller,
    private server: Endpoint,
    private readonly client: Client,
    private request: Message,
  ) {
    super(caller);
  }

  /** The merged endpoint has found the one server that the request is for. */
  wentTo(server: Endpoint, request: Message): void {
    this.server = server;
    this.request = request;
  }

  override answer(response: Message): void {
    this.report(response.kind === 'error' ? 'error' : 'ok', response, undefined);
    super.answer(response);
  }

  override fail(error: MoorageError): void {
    this.report('failed', undefined, error.code);
    super.fail(error);
  }

  cancel(reason: string): boolean {
    this.report('cancelled', undefined, undefined);
    return this.call?.cancel(reason) ?? false;
  }

  offer(reclaim: (() => void) | undefined): void {
    this.call?.offer?.(reclaim);
  }

  private report(
    outcome: CallEvent['outcome'],
    response: Message | undefined,
    code: string | undefined,
  ): void {
    if (this.isOver) return;
    this.isOver = true;
    const { server, client, request, startedAt } = this;
    server.events.emitCall({
      type: 'call.ended',
      server: server.name,
      client: client.label,
      principal: client.principal?.name,
      outcome,
      code,
      startedAt,
      duration: performance.now() - startedAt,
      request,
      response,
    });
  }
}
