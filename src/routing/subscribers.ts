import type { Route } from './route.js';

/** Who is subscribed to which resource on one connection. The server holds one subscription per URI. */
export class Subscribers {
  private readonly routes = new Map<string, Set<Route>>();

  /** True if nobody had this URI before. */
  add(uri: string, route: Route): boolean {
    const routes = this.routes.get(uri);
    if (routes) routes.add(route);
    else this.routes.set(uri, new Set([route]));
    return !routes;
  }

  /** True if nobody has this URI now. */
  remove(uri: string, route: Route): boolean {
    const routes = this.routes.get(uri);
    routes?.delete(route);
    if (routes?.size) return false;
    this.routes.delete(uri);
    return true;
  }

  /** An update may name a part of what was subscribed to, such as a file in a folder. */
  of(uri: string): Set<Route> {
    const found = new Set(this.routes.get(uri));
    for (const { index } of uri.matchAll(/[/?#]/g)) {
      for (const route of this.routes.get(uri.slice(0, index)) ?? []) found.add(route);
      for (const route of this.routes.get(uri.slice(0, index + 1)) ?? []) found.add(route);
    }
    return found;
  }
}
