import type { Bytes } from '../../message/bytes.js';
import type { Message } from '../../message/message.js';
import type { Caller, Cancellable } from '../channel.js';
import type { Switchboard } from '../switchboard.js';
import { endOfListen, ListenFilter, onListen } from './listen-filter.js';

/** The client's end of one `subscriptions/listen`. A subclass supplies the notifications. */
export abstract class OpenListen implements Cancellable {
  /** What the client was told that it would get. Undefined until then. */
  protected granted: ListenFilter | undefined;
  protected isOver = false;
  private readonly id: Bytes;

  constructor(
    private readonly registry: Listens,
    protected readonly request: Message,
    protected readonly caller: Caller,
  ) {
    this.id = request.id;
    registry.open.add(this);
  }

  cancel(reason: string): boolean {
    if (this.isOver) return false;
    this.isOver = true;
    this.registry.open.delete(this);
    this.release(reason);
    return true;
  }

  /** Ends the listen from this side: gracefully, or with `response`. */
  end(response: Message = endOfListen(this.id)): void {
    if (this.cancel('The listen has ended')) this.caller.answer(response);
  }

  listsChanged(): void {
    for (const change of this.granted?.listChanges ?? []) this.tell(change);
  }

  /** After a gap in which anything may have changed unheard. */
  catchUp(): void {
    for (const change of this.granted?.catchUp ?? []) this.tell(change);
  }

  /** Hears a list change on any connection of its server. */
  overhear(_change: Message, _board: Switchboard): void {}

  /** Lets go of whatever supplied the notifications. Called once. */
  protected abstract release(reason: string): void;

  protected acknowledge(acknowledgment: Message): void {
    this.granted = ListenFilter.of(acknowledgment);
    this.tell(acknowledgment);
  }

  protected tell(notification: Message): void {
    if (!this.isOver) this.caller.notification(onListen(notification, this.id));
  }
}

/** The open listens of one endpoint. */
export class Listens {
  readonly open = new Set<OpenListen>();

  listsChanged(): void {
    for (const listen of this.open) listen.listsChanged();
  }

  endAll(): void {
    for (const listen of this.open) listen.end();
  }
}
