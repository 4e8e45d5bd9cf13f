import type { MoorageError } from '../../errors.js';
import type { Message } from '../../message/message.js';
import { type Caller, type Cancellable, Relay } from '../channel.js';
import { ACKNOWLEDGED, type ListenFilter } from '../modern/listen-filter.js';
import type { Route } from '../route.js';
import type { ServerConnection } from '../work.js';

/** A client that was answered from the catalog, and must hear when that no longer holds. */
export interface Lister {
  readonly route: Route;
  tell(change: Message): void;
}

/** A legacy client. */
export class RouteLister implements Lister {
  constructor(readonly route: Route) {}

  tell(change: Message): void {
    this.route.audience.notification(change);
  }
}

/** A modern client's listen for list changes. The catalog holds it until the client has a process to send it to. */
export class HeldListen extends Relay implements Lister, Cancellable {
  private sent: Cancellable | undefined;
  private isOver = false;

  constructor(
    readonly route: Route,
    private readonly request: Message,
    caller: Caller,
    private readonly granted: ListenFilter,
    private readonly listers: Set<Lister>,
  ) {
    super(caller);
  }

  start(): this {
    this.route.beginUse();
    this.listers.add(this);
    this.caller.notification(this.granted.acknowledgment);
    return this;
  }

  /** Passes the listen on, ahead of the connection's first request, which may change a list. */
  handOver(connection: ServerConnection): void {
    if (!this.isOver) this.sent ??= this.route.send(this.request, this, connection);
  }

  tell(change: Message): void {
    if (this.granted.wants(change)) this.caller.notification(change);
  }

  override notification(message: Message): void {
    if (message.method !== ACKNOWLEDGED) super.notification(message);
  }

  override answer(response: Message): void {
    this.end();
    super.answer(response);
  }

  override fail(error: MoorageError): void {
    this.end();
    super.fail(error);
  }

  cancel(reason: string): boolean {
    this.end();
    return this.sent?.cancel(reason) ?? false;
  }

  private end(): void {
    if (this.isOver) return;
    this.isOver = true;
    this.listers.delete(this);
    this.route.endUse();
  }
}
