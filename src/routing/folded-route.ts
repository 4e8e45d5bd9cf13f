import type { Bytes } from '../message/bytes.js';
import { readMessage } from '../message/read.js';
import type { Client } from './endpoint.js';
import { Handshake } from './handshake.js';
import { LIST_CHANGES } from './modern/listen-filter.js';
import { Route } from './route.js';
import type { Server } from './server.js';

/** What is kept of a suspended route. A gateway may hold a great many for a day, so it has nothing parsed or empty. */
export class FoldedRoute {
  private readonly handshake: Bytes | undefined;
  private readonly logLevel: string | undefined;
  private readonly subscriptions: string[] | undefined;
  /** The catalog has answered its client, and can no longer tell it of changes. */
  private readonly wasListed: boolean;

  constructor(route: Route) {
    const { subscriptions } = route.keeper;
    route.suspend();
    this.handshake = route.handshake?.message.bytes;
    this.logLevel = route.logLevel;
    this.subscriptions = subscriptions.size > 0 ? [...subscriptions] : undefined;
    this.wasListed = route.server.catalog?.forget(route) ?? false;
  }

  unfold(server: Server, client: Client): Route {
    const route = new Route(server, client);
    if (this.handshake) route.handshake = Handshake.read(readMessage(this.handshake)) as Handshake;
    route.isEstablished = route.handshake !== undefined;
    route.logLevel = this.logLevel;
    for (const uri of this.subscriptions ?? []) route.keeper.subscribe(uri);
    if (this.wasListed) for (const change of LIST_CHANGES) client.audience.notification(change);
    route.keeper.restore();
    return route;
  }
}
