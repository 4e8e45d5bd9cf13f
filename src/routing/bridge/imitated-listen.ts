import type { MoorageError } from '../../errors.js';
import { request } from '../../message/build.js';
import type { Message } from '../../message/message.js';
import type { Caller } from '../channel.js';
import { Errands, type Send } from '../errand.js';
import { ListenFilter } from '../modern/listen-filter.js';
import { OpenListen } from '../modern/listens.js';
import type { Switchboard } from '../switchboard.js';
import type { LegacyServerBridge } from './legacy-server.js';

/** A listen on a legacy server, made of its list changes and of resource subscriptions. */
export class ImitatedListen extends OpenListen {
  private readonly errands: Errands;
  /** What this listen has subscribed to, or is about to. */
  private uris = new Set<string>();

  constructor(
    private readonly bridge: LegacyServerBridge,
    listen: Message,
    caller: Caller,
  ) {
    super(bridge.server.listens, listen, caller);
    this.errands = new Errands(bridge);
  }

  start(): this {
    this.bridge.listens.add(this);
    this.bridge.route.keeper.watch(true);
    this.subscribe().catch((error: MoorageError) => this.cancel(error.message) && this.caller.fail(error));
    return this;
  }

  notification(message: Message): void {
    if (this.granted?.wants(message)) this.tell(message);
  }

  /** The client's calls may run on any connection of its owner's, so a list may change on any of them. */
  override overhear(change: Message, board: Switchboard): void {
    const { route } = this.bridge;
    if (route.owner === board.owner && route.home !== board.connection) this.notification(change);
  }

  protected release(reason: string): void {
    const { bridge } = this;
    const { route, listens } = bridge;
    this.errands.cancel(reason);
    listens.delete(this);
    for (const uri of this.uris) {
      const isWanted = [...listens].some((other) => other.uris.has(uri));
      if (!isWanted && route.keeper.unsubscribe(uri))
        route.home?.resource.tell('resources/unsubscribe', { uri }, route);
    }
    route.keeper.watch(false);
    bridge.ended();
  }

  private async subscribe(): Promise<void> {
    const { route, handshake } = this.bridge;
    const send: Send = (message, caller) => route.request(message, caller);
    const greeting = await this.errands.ask(send, handshake.message);
    const wanted = ListenFilter.of(this.request).within(greeting.result.capabilities);
    this.uris = new Set(wanted.uris);
    const responses = await Promise.all(
      wanted.uris.map((uri) => this.errands.ask(send, request('resources/subscribe', { uri }))),
    );
    this.acknowledge(
      wanted.withUris(wanted.uris.filter((_, index) => responses[index]?.kind === 'result')).acknowledgment,
    );
  }
}
