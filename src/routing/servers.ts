import type { ResolvedConfig, ServerDefinition } from '../config/types.js';
import { MoorageError } from '../errors.js';
import { Events } from '../events.js';
import { canonicalJson } from '../message/json.js';
import { type LinkOpener, openLink } from '../upstream/open-link.js';
import type { CatalogStore } from './catalog/store.js';
import type { Principal } from './key.js';
import { MergedEndpoint } from './merge/endpoint.js';
import { Server } from './server.js';
import type { ServerConnection } from './work.js';

/** All servers of one pool or gateway. Two of these share nothing. */
export class Servers {
  readonly events: Events;
  readonly merged: MergedEndpoint;
  unavailable: ResolvedConfig['unavailable'] = [];
  private readonly byName = new Map<string, Server>();
  /** Removed from the config, with calls still running. */
  private readonly leaving = new Set<Server>();
  private readonly annexes = new Set<Servers>();
  private connectionIds = 0;
  private closed = false;

  constructor(
    config: ResolvedConfig,
    private readonly open: LinkOpener = openLink,
    private readonly catalogStore?: CatalogStore,
    private readonly parent?: Servers,
  ) {
    this.events = parent?.events ?? new Events();
    this.merged = new MergedEndpoint(this.events);
    this.apply(config);
  }

  /** The servers of the config. */
  get all(): Server[] {
    return [...this.byName.values()];
  }

  /** Also those of annexes, and servers that are on their way out. Names may repeat. */
  get running(): Server[] {
    return [...this.byName.values(), ...[...this.annexes].flatMap(({ running }) => running), ...this.leaving];
  }

  get isClosed(): boolean {
    return this.closed;
  }

  checkOpen(): void {
    if (this.closed) throw new MoorageError('CLOSED', 'Moorage is shutting down');
  }

  namesFor(principal: Principal | undefined): string[] {
    return [...this.byName.keys()].filter((name) => principal?.allowsServer?.(name) !== false);
  }

  /** Throws `UNKNOWN_SERVER` or `CONFIG_INVALID`, saying why not. A server that `principal` may not use looks like none. */
  get(name: string, principal?: Principal): Server {
    if (principal?.allowsServer?.(name) !== false) {
      const server = this.byName.get(name);
      if (server) return server;
      const reason = this.unavailable.find((entry) => entry.name === name)?.reason;
      if (reason) throw new MoorageError('CONFIG_INVALID', `Server "${name}" is unavailable: ${reason}`);
    }
    const known =
      this.namesFor(principal)
        .map((key) => JSON.stringify(key))
        .join(', ') || 'none';
    throw new MoorageError(
      'UNKNOWN_SERVER',
      `There is no server ${JSON.stringify(name)}. Configured: ${known}`,
    );
  }

  connection(id: number): ServerConnection | undefined {
    for (const { pool } of this.running) for (const each of pool.connections) if (each.id === id) return each;
    return undefined;
  }

  /** Servers that a client brings along. They stay until they, or these, are drained. */
  annex(config: ResolvedConfig): Servers {
    this.checkOpen();
    const annex = new Servers(config, this.open, this.catalogStore, this);
    this.annexes.add(annex);
    return annex;
  }

  /**
   * Changed servers retire their connections and untouched ones keep them. A removed server is passed to
   * `removed` once its running calls have ended, however long they take. Returns the names of all that differ.
   */
  apply(config: ResolvedConfig, removed?: (server: Server) => void): string[] {
    this.checkOpen();
    const changed: string[] = [];
    this.unavailable = config.unavailable;
    for (const server of this.all) {
      if (config.servers.some(({ name }) => name === server.name)) continue;
      this.byName.delete(server.name);
      changed.push(server.name);
      void this.dismiss(server).then(() => removed?.(server));
    }
    for (const definition of config.servers) {
      const server = this.byName.get(definition.name);
      if (server && canonicalJson(server.definition) === canonicalJson(definition)) continue;
      changed.push(definition.name);
      if (server) server.redefine(definition);
      else this.byName.set(definition.name, this.create(definition));
    }
    this.merged.setMembers(
      config.servers.map(({ name }) => this.get(name)),
      config.gateway.mergeTimeout,
    );
    if (changed.length > 0) this.merged.listens.listsChanged();
    return changed;
  }

  /** Lets accepted calls finish for up to `timeout`, else each server's `drainTimeout`, then stops everything. */
  async drain(timeout?: number): Promise<void> {
    this.closed = true;
    this.merged.listens.endAll();
    await Promise.all([...this.all, ...this.leaving, ...this.annexes].map((each) => each.drain(timeout)));
    this.parent?.annexes.delete(this);
  }

  private create(definition: ServerDefinition): Server {
    return new Server(
      definition,
      this.events,
      this.open,
      () => ++(this.parent ?? this).connectionIds,
      this.catalogStore,
    );
  }

  private async dismiss(server: Server): Promise<void> {
    this.leaving.add(server);
    await server.drain(Infinity);
    this.leaving.delete(server);
  }
}
