import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ResolvedConfig } from '../config/types.js';
import { CatalogStore } from '../routing/catalog/store.js';
import type { Endpoint } from '../routing/endpoint.js';
import { Servers } from '../routing/servers.js';
import { type Stats, serverStats } from '../routing/stats.js';
import type { LinkOpener } from '../upstream/open-link.js';
import type { Session, SessionOrigin } from './session.js';
import { Sessions } from './sessions.js';

const RETURN_POLL_MS = 50;

function expectsReturn(session: Session): boolean {
  return session.state === 'live' && session.outbox.backlog.expectsReturn;
}

/** Readies a part of a front for a new config, and returns what puts that into effect. If it throws, the old config stays. */
export type ConfigFollower = (config: ResolvedConfig) => (() => void) | undefined;

/** What every front stands on: the servers, and the sessions that use them. */
export class Core {
  readonly servers: Servers;
  readonly sessions: Sessions;
  readonly followers: ConfigFollower[] = [];

  constructor(
    public config: ResolvedConfig,
    openLink?: LinkOpener,
    /** Without one, nothing is written to disk and every handshake starts its server. */
    catalogFolder?: string,
  ) {
    this.servers = new Servers(
      config,
      openLink,
      catalogFolder ? new CatalogStore(resolve(catalogFolder)) : undefined,
    );
    this.sessions = new Sessions(config.gateway.maxDormantSessions);
  }

  openSession(endpoint: Endpoint, origin: SessionOrigin): Session {
    this.servers.checkOpen();
    return this.sessions.open(endpoint, origin);
  }

  /** Changes the gateway's own servers, or an annex. */
  apply(servers: Servers, config: ResolvedConfig): void {
    const changed = servers.apply(config, (removed) => this.sessions.endAll('server-removed', removed));
    if (changed.length === 0) return;
    const endpoints = new Set<Endpoint>([
      servers.merged,
      ...servers.all.filter(({ name }) => changed.includes(name)),
    ]);
    for (const session of this.sessions) if (endpoints.has(session.endpoint)) session.listsChanged();
    servers.events.emit({ type: 'config.reloaded', server: '*', changed });
  }

  reload(config: ResolvedConfig): void {
    const changes = this.followers.map((follow) => follow(config));
    this.apply(this.servers, config);
    this.sessions.limitDormant(config.gateway.maxDormantSessions);
    this.config = config;
    for (const change of changes) change?.();
  }

  stats(): Stats {
    const servers = Object.fromEntries(this.servers.all.map((server) => [server.name, serverStats(server)]));
    return { servers, sessions: this.sessions.counts };
  }

  /** When a drain that begins now must end, on the `performance.now()` clock. */
  drainDeadline(drainTimeout: number | undefined): number {
    const timeouts = this.servers.all.map(({ settings }) => settings.drainTimeout);
    return performance.now() + (drainTimeout ?? Math.max(0, ...timeouts));
  }

  /**
   * Sessions outlast the servers' drain, because running calls still need them for questions and answers, and a
   * client whose stream has dropped may come back for an answer.
   */
  async close(drainTimeout?: number): Promise<void> {
    const deadline = this.drainDeadline(drainTimeout);
    await this.servers.drain(drainTimeout);
    while (performance.now() < deadline && [...this.sessions].some(expectsReturn))
      await sleep(RETURN_POLL_MS);
    this.sessions.endAll('shutdown');
  }
}
