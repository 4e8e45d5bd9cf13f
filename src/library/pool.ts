import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { type Config, type Duration, resolveConfig } from '../config/index.js';
import { MoorageError } from '../errors.js';
import type { EventListener } from '../events.js';
import type { Route } from '../routing/route.js';
import type { Stats } from '../routing/stats.js';
import { Core } from '../session/core.js';
import { countdown, durationOf, refuseUnknownOptions, scopeOf } from './arguments.js';
import { sendRequest } from './library-call.js';
import { type Lease, PoolLease } from './pool-lease.js';
import { LibraryRoutes } from './routes.js';
import { type PoolTransport, SessionTransport } from './transport.js';
import type { AcquireOptions, CallOptions, Params, PoolOptions, ScopeOptions } from './types.js';

const NO_OPTIONS: CallOptions = {};

/** Connections to MCP servers, opened when needed and closed when nobody holds them. */
export class Pool implements AsyncDisposable {
  readonly #core: Core;
  readonly #routes: LibraryRoutes;
  readonly #onAuthorize: PoolOptions['onAuthorize'];

  constructor(options: PoolOptions) {
    this.#core = new Core(resolveConfig(options), undefined, options.catalogFolder);
    this.#routes = new LibraryRoutes(options);
    this.#onAuthorize = options.onAuthorize;
    if (options.onEvent) this.subscribe(options.onEvent);
  }

  /** Every page, as one array, from one connection. */
  async listTools(server: string, options: CallOptions = NO_OPTIONS): Promise<Tool[]> {
    const remaining = countdown(options);
    const lease = await PoolLease.take(this.#route(server, options), 'control', options);
    try {
      return await lease.listTools(remaining());
    } finally {
      lease.release();
    }
  }

  /** Resolves with the MCP result, also when that has `isError`. */
  callTool(server: string, name: string, args: Params = {}, options?: CallOptions): Promise<CallToolResult> {
    return this.request(server, 'tools/call', { name, arguments: args }, options);
  }

  /** Any method, known to Moorage or not. A JSON-RPC error rejects with a `ServerError`. */
  request<Result = Params>(
    server: string,
    method: string,
    params?: Params,
    options: CallOptions = NO_OPTIONS,
  ): Promise<Result> {
    try {
      return sendRequest(this.#route(server, options), method, params, options) as Promise<Result>;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Holds one connection until the lease is released. Others with the same scope still share it. */
  async acquire(server: string, options: AcquireOptions = NO_OPTIONS): Promise<Lease> {
    return PoolLease.take(this.#route(server, options), 'pin', options);
  }

  /** A transport for an SDK client. Without a scope it is a session of its own. */
  transport(server: string, options: ScopeOptions = NO_OPTIONS): PoolTransport {
    const { servers } = this.#core;
    refuseUnknownOptions(options);
    const scope = scopeOf(options);
    servers.get(server);
    return new SessionTransport(() =>
      this.#core.openSession(servers.get(server), {
        front: 'library',
        scope,
        onAuthorize: this.#onAuthorize,
      }),
    );
  }

  /** Ends a scope on one server, or on all. Its running calls finish, and its name starts afresh. */
  releaseScope(scope: string, server?: string): void {
    const { servers } = this.#core;
    if (scopeOf({ scope }) === undefined)
      throw new MoorageError('INVALID_ARGUMENT', 'releaseScope needs a scope');
    for (const each of server === undefined ? servers.all : [servers.get(server)]) {
      this.#routes.release(each, scope);
      each.releaseScope(scope);
    }
  }

  /** Changed servers retire their connections; untouched ones keep theirs. A bad config changes nothing. */
  reload(config: Config): void {
    this.#core.reload(resolveConfig(config));
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: EventListener): () => void {
    return this.#core.servers.events.subscribe(listener);
  }

  stats(): Stats {
    return this.#core.stats();
  }

  /** Lets accepted calls finish, for up to `drainTimeout`, and resolves when every process is gone. */
  async close(options: { readonly drainTimeout?: Duration } = {}): Promise<void> {
    await this.#core.close(durationOf('drainTimeout', options.drainTimeout));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #route(server: string, options: ScopeOptions): Route {
    return this.#routes.get(this.#core.servers.get(server), scopeOf(options));
  }
}

/** Starts nothing: a server's process starts with its first call. Throws `CONFIG_INVALID` on a bad config. */
export function createPool(options: PoolOptions): Pool {
  return new Pool(options);
}
