import { reaches } from './log-level.js';
import type { Route } from './route.js';
import { Subscribers } from './subscribers.js';
import type { Switchboard } from './switchboard.js';

/** The routes whose home is one connection, and what its server has been told on their behalf. */
export class Members {
  readonly routes = new Set<Route>();
  readonly subscribers = new Subscribers();
  logLevel: string | undefined;

  constructor(private readonly board: Switchboard) {}

  join(route: Route): void {
    this.routes.add(route);
    if (this.board.greeting) this.replay(route);
  }

  leave(route: Route): void {
    const { board } = this;
    this.routes.delete(route);
    if (!board.greeting) return;
    for (const uri of route.keeper.subscriptions) {
      const last = this.subscribers.remove(uri, route);
      if (last && board.connection.closeReason === undefined)
        board.tell('resources/unsubscribe', { uri }, route);
    }
  }

  /** The handshake is over, so the server can hear what those who joined meanwhile had set up. */
  started(): void {
    for (const route of this.routes) this.replay(route);
  }

  replayLogLevel(route: Route): void {
    const level = route.logLevel;
    if (level === undefined || !this.board.greeting) return;
    if (this.logLevel !== undefined && reaches(level, this.logLevel)) return;
    this.logLevel = level;
    this.board.tell('logging/setLevel', { level }, route);
  }

  private replay(route: Route): void {
    this.replayLogLevel(route);
    for (const uri of route.keeper.subscriptions) {
      if (this.subscribers.add(uri, route)) this.board.tell('resources/subscribe', { uri }, route);
    }
    route.replayed();
  }
}
