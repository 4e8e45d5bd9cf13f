import { Handshake } from '../routing/handshake.js';
import { Route } from '../routing/route.js';
import type { Server } from '../routing/server.js';
import { capabilitiesOf, HandlerAudience } from './handlers.js';
import type { Handlers } from './types.js';

/** The routes of the library's own calls: one per server and scope. A scope's is kept only while it matters. */
export class LibraryRoutes {
  private readonly byServer = new WeakMap<Server, Map<string | undefined, Route>>();
  private readonly handshake: Handshake;

  constructor(private readonly handlers: Handlers) {
    this.handshake = Handshake.own(capabilitiesOf(handlers), true);
  }

  get(server: Server, scope: string | undefined): Route {
    const routes = this.routesOf(server);
    const existing = routes.get(scope);
    if (existing) return existing;
    const route: Route = new Route(server, {
      scope,
      label: scope === undefined ? 'library' : `scope ${scope}`,
      audience: new HandlerAudience(this.handlers, { server: server.name, scope }),
      handshake: this.handshake,
      onAuthorize: this.handlers.onAuthorize,
      onVacant:
        scope === undefined ? undefined : () => void (routes.get(scope) === route && routes.delete(scope)),
    });
    routes.set(scope, route);
    return route;
  }

  /** Drops what the scope had set up. Its running calls finish. */
  release(server: Server, scope: string): void {
    const routes = this.routesOf(server);
    routes.get(scope)?.close();
    routes.delete(scope);
  }

  private routesOf(server: Server): Map<string | undefined, Route> {
    const routes = this.byServer.get(server) ?? new Map();
    if (routes.size === 0) this.byServer.set(server, routes);
    return routes;
  }
}
