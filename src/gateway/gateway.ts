import type { Server } from 'node:http';
import { join } from 'node:path';
import { stateFolder } from '../config/home.js';
import { type Config, resolveConfig } from '../config/index.js';
import { replicaSettings } from '../config/replicas.js';
import { MoorageError } from '../errors.js';
import type { EventListener } from '../events.js';
import { isLoopback } from '../loopback.js';
import type { Stats } from '../routing/stats.js';
import { Core } from '../session/core.js';
import { atMost } from '../time.js';
import { Access } from './access.js';
import { checkAuth, Gate } from './auth/gate.js';
import { OpenResponses } from './http/open-responses.js';
import { whenIdle } from './idle-exit.js';
import { listen } from './listen.js';
import { LocalSockets } from './local/local.js';
import { Observation } from './observe/observation.js';
import type { Operated } from './operator/api.js';
import { Journal } from './operator/journal.js';
import { pathOf } from './paths.js';
import { type ConfigSource, Reloader } from './reloader.js';
import { Router } from './router.js';
import { createWebServer } from './tls.js';
import { checkToken, operatorToken } from './token.js';

const DEFAULT_HOST = '127.0.0.1';
const DEFAULT_PORT = 7327;

/** Longer than clients and proxies keep an idle socket, so that it is never closed under a new request. */
const IDLE_SOCKET_MS = 125_000;
/** The least time that clients get, after the drain, to read the last responses. */
const LAST_READ_MS = 5000;

export interface GatewayOptions extends Config {
  /** Default 127.0.0.1. */
  readonly host?: string | undefined;
  /** Default 7327; 0 picks a free one. */
  readonly port?: number | undefined;
  /** Default: `MOORAGE_TOKEN`, else the token in the state folder. */
  readonly token?: string | undefined;
  /** False lets every local program in without a token. Refused off loopback. */
  readonly auth?: boolean | undefined;
  /** Serves this one server at `/mcp` and `/sse`, with its names unchanged, in place of all of them merged. */
  readonly defaultServer?: string | undefined;
  /** Where the catalog is kept. Default: `catalog` in the state folder. False keeps none, for any server. */
  readonly catalogFolder?: string | false | undefined;
  /** Where the config is read again on a reload. */
  readonly source?: ConfigSource | undefined;
  /** Makes this the user's daemon, which `moorage connect` and the other commands find, unless one is running. */
  readonly daemon?: boolean | undefined;
  /** Closes the gateway after this many milliseconds without a session. */
  readonly exitWhenIdle?: number | undefined;
  readonly onEvent?: EventListener | undefined;
  /** How many lines the log behind `onEvent` has lost, for the metrics. */
  readonly droppedLogLines?: (() => number) | undefined;
}

export interface Gateway extends AsyncDisposable {
  /** Such as `http://127.0.0.1:7327`. */
  readonly url: string;
  /** Undefined with `auth: false`. */
  readonly token: string | undefined;
  /** Why it is not the user's daemon, though `daemon` asked for that. */
  readonly whyNotDaemon: string | undefined;
  /** The MCP endpoint of one server. */
  urlOf(server: string): string;
  /** Changed servers retire their connections; untouched ones keep theirs. A bad config changes nothing, and throws. Without one, it reads its `source`. */
  reload(config?: Config): void;
  stats(): Stats;
  /** Lets running calls finish, for up to `drainTimeout`, then stops every process and closes the port. */
  close(options?: { readonly drainTimeout?: number | undefined }): Promise<void>;
}

function tokenFor({ auth = true, token }: GatewayOptions, host: string): string | undefined {
  if (auth) return token === undefined ? operatorToken() : checkToken(token, 'The token');
  if (isLoopback(host)) return undefined;
  throw new MoorageError(
    'CONFIG_INVALID',
    `Without a token, anyone who can reach ${host} could use your servers. Leave out --no-auth, or bind 127.0.0.1`,
  );
}

/** Starts the gateway in this process. It installs no signal handlers. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  // An empty host would make Node bind every interface.
  const host = options.host || DEFAULT_HOST;
  const { catalogFolder = join(stateFolder(), 'catalog') } = options;
  const config = resolveConfig(options);
  const token = tokenFor(options, host);
  checkAuth(config.gateway, token !== undefined);
  const replication = replicaSettings(config.gateway.replicas);
  const core = new Core(config, undefined, catalogFolder || undefined);
  if (options.onEvent) core.servers.events.subscribe(options.onEvent);

  const responses = new OpenResponses(() => core.config.gateway.keepAliveInterval);
  const access = new Access(host, () => core.config.gateway);
  const gate = new Gate(core, responses, token);
  const reloader = new Reloader(core, options.source);
  const operated: Operated = {
    core,
    journal: new Journal(core.servers),
    needsToken: token !== undefined,
    startedAt: Date.now(),
    url: () => url,
    configProblem: () => reloader.problem,
    reload: () => reloader.reload(local?.projects.reloadAll()),
    // Its answer goes out first.
    stop: (drainTimeout) => void setImmediate(() => close({ drainTimeout })),
  };
  const observation = new Observation(core, gate.accounts.total, options.droppedLogLines);
  let http: Server;
  const abandon = async (error: unknown): Promise<never> => {
    http?.close();
    await core.close(0);
    await observation.close();
    throw error;
  };
  await observation.start().catch(abandon);
  const cluster =
    replication &&
    (await import('./cluster/cluster.js')
      .then(({ Cluster }) => Cluster.create(core, replication, host))
      .catch(abandon));
  const router = new Router(
    operated,
    access,
    gate,
    observation,
    responses,
    options.defaultServer,
    cluster?.placement,
  );
  http = await createWebServer(
    core,
    { keepAliveTimeout: IDLE_SOCKET_MS, keepAlive: true, keepAliveInitialDelay: 30_000 },
    (req, res) => router.handle(req, res),
  ).catch(abandon);
  const scheme = config.gateway.tls ? 'https' : 'http';
  const url = await listen(http, host, options.port ?? DEFAULT_PORT, scheme).catch(abandon);
  await cluster?.join(http).catch(abandon);
  const claim = options.daemon ? await LocalSockets.claim(core, url, router.operator) : undefined;
  const local = claim instanceof LocalSockets ? claim : undefined;
  reloader.watch(url);

  let stopped: Promise<void> | undefined;
  const stopListening = async (): Promise<void> => {
    responses.stop();
    const closed = new Promise((resolve) => http.close(resolve));
    http.closeAllConnections();
    await closed;
    await observation.close();
    await local?.hangUp(LAST_READ_MS);
  };
  // The port stays open through the drain: a running call may still need an answer from its client.
  const close: Gateway['close'] = async ({ drainTimeout } = {}) => {
    const deadline = core.drainDeadline(drainTimeout);
    reloader.stop();
    local?.resign();
    await Promise.all([cluster?.handOver(), core.close(drainTimeout)]);
    await cluster?.leave(http, deadline);
    await atMost(Math.max(LAST_READ_MS, deadline - performance.now()), responses.delivered());
    stopped ??= stopListening();
    await stopped;
  };

  if (options.exitWhenIdle !== undefined) whenIdle(core, options.exitWhenIdle, () => void close());

  return {
    url,
    token,
    whyNotDaemon: typeof claim === 'string' ? claim : undefined,
    urlOf: (server) => url + pathOf(server),
    reload: (config) => (config ? core.reload(resolveConfig(config)) : operated.reload()),
    stats: () => core.stats(),
    close,
    [Symbol.asyncDispose]: () => close(),
  };
}
