import { MoorageError } from '../errors.js';
import type { ListEntry } from '../list.js';
import type { Message } from '../message/message.js';
import { type Caller, type Cancellable, Relay } from './channel.js';
import type { Principal } from './key.js';
import type { Server } from './server.js';

export function forbidden(wasSent: boolean): MoorageError {
  return new MoorageError('FORBIDDEN', 'The right to make this request was taken away', {
    outcome: wasSent ? 'unknown' : 'not-sent',
  });
}

/** A request that may run only as long as its principal has the right to make it. */
export class PermittedCall extends Relay implements Cancellable {
  /** Set by whoever sends the request. */
  call: Cancellable | undefined;
  private readonly entry: ListEntry<PermittedCall>;

  constructor(
    caller: Caller,
    private readonly server: Server,
    private readonly principal: Principal,
    private readonly request: Message,
  ) {
    super(caller);
    this.entry = server.permitted.add(this);
  }

  override answer(response: Message): void {
    if (this.server.permitted.remove(this.entry)) super.answer(response);
  }

  override fail(error: MoorageError): void {
    if (this.server.permitted.remove(this.entry)) super.fail(error);
  }

  cancel(reason: string): boolean {
    this.server.permitted.remove(this.entry);
    return this.call?.cancel(reason) ?? false;
  }

  offer(reclaim: (() => void) | undefined): void {
    this.call?.offer?.(reclaim);
  }

  /** Ends the call if the right is gone. */
  review(): void {
    const { principal, server, request } = this;
    const tool = request.method === 'tools/call' ? request.params.name : undefined;
    const mayCall = typeof tool !== 'string' || principal.allowsTool?.(server.name, tool) !== false;
    if (mayCall && principal.allowsServer?.(server.name)) return;
    if (server.permitted.remove(this.entry))
      super.fail(forbidden(this.cancel('The client may no longer make this request')));
  }
}
