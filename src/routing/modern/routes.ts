import { LegacyServerBridge } from '../bridge/legacy-server.js';
import type { Audience } from '../channel.js';
import type { Client } from '../endpoint.js';
import { Handshake } from '../handshake.js';
import { Route } from '../route.js';
import type { Server } from '../server.js';

/** A modern client hears only what belongs to one of its requests. */
export const NOBODY: Audience = {
  notification: () => {},
  question: (question) => question.refuse('A client of the modern era takes no requests'),
};

/** Equal for requests that count as one client's, within one session or among those that have none. */
export function identityOf({ principal, scope }: Client): string {
  return scope === undefined ? `${principal?.name ?? ''}\n` : `${principal?.name ?? ''}\n${scope}`;
}

/** The routes that carry modern requests to one server. Those without a session are kept only while they matter. */
export class ModernRoutes {
  private readonly direct = new Map<string, Route>();
  private readonly bridged = new Map<string, LegacyServerBridge>();

  constructor(readonly server: Server) {}

  get all(): Route[] {
    return [...this.direct.values(), ...[...this.bridged.values()].map(({ route }) => route)];
  }

  existing(client: Client): Route | undefined {
    return this.direct.get(identityOf(client));
  }

  /** The route to a server that has the modern era. */
  route(client: Client): Route {
    const key = identityOf(client);
    let route = this.direct.get(key);
    if (!route) {
      const onVacant = this.dropper(this.direct, key, client, () => route);
      route = new Route(this.server, { ...client, audience: NOBODY, handshake: Handshake.MODERN, onVacant });
      this.direct.set(key, route);
    }
    return route;
  }

  /** The bridge to a server that lacks it. A request with neither session nor scope is a client of its own. */
  bridge(client: Client, handshake: Handshake): LegacyServerBridge {
    if (client.isSessionless && client.scope === undefined) {
      const lone: LegacyServerBridge = new LegacyServerBridge(this.server, client, handshake, () =>
        lone.close(),
      );
      return lone;
    }
    const key = `${handshake.fingerprint} ${identityOf(client)}`;
    let bridge = this.bridged.get(key);
    if (!bridge) {
      bridge = new LegacyServerBridge(
        this.server,
        client,
        handshake,
        undefined,
        this.dropper(this.bridged, key, client, () => bridge),
      );
      this.bridged.set(key, bridge);
    }
    return bridge;
  }

  close(): void {
    for (const each of [...this.bridged.values(), ...this.direct.values()]) each.close();
  }

  private dropper<T>(
    map: Map<string, T>,
    key: string,
    client: Client,
    own: () => T | undefined,
  ): (() => void) | undefined {
    return client.isSessionless ? () => void (map.get(key) === own() && map.delete(key)) : undefined;
  }
}
