import { gapNotice, warning } from '../../message/build.js';
import type { Message } from '../../message/message.js';
import type { DeliverySettings } from '../endpoint.js';

/** What a server says while its call is parked. Past the caps the oldest go, and never the newest. */
export class HeldEvents {
  readonly messages: Message[] = [];
  bytes = 0;
  private dropped = 0;

  constructor(private readonly caps: DeliverySettings) {}

  /** Undefined if nothing was dropped. */
  get gapNotice(): Message | undefined {
    return this.dropped > 0 ? warning(gapNotice(this.dropped, 'while the call waited for input')) : undefined;
  }

  add(message: Message): void {
    const { messages, caps } = this;
    messages.push(message);
    this.bytes += message.bytes.length;
    while (
      messages.length > 1 &&
      (messages.length > caps.maxQueuedEvents || this.bytes > caps.maxQueuedBytes)
    ) {
      this.bytes -= (messages.shift() as Message).bytes.length;
      this.dropped++;
    }
  }
}
