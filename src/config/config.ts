import type { TeamConfig } from './team.js';
import type { OAuthSettings } from './types.js';

/** Milliseconds, or text such as `"250ms"`, `"1.5s"`, `"5m"`, `"1h"` or `"2d"`. At most 24 days. */
export type Duration = number | string;

/** Bytes, or text such as `"512KiB"` or `"16MiB"`. */
export type Size = number | string;

/** How a server is pooled. Set these beside `command` or `url`, or for all under `moorage.defaults`. */
export interface ServerSettings {
  /** Whom a connection serves: one session or scope (`isolated`, the default), one principal, or everyone. */
  mode?: 'isolated' | 'per-user' | 'shared';
  /** The protocol era to speak to the server. Default `auto`: the client's own, if the server has it. */
  era?: 'auto' | 'legacy' | 'modern';
  /** How long a connection that nobody holds stays open. Default 5m. */
  idleTimeout?: Duration;
  /** How long a session outlives its dropped stream. Default 60s. */
  detachGrace?: Duration;
  /** How long an HTTP client that holds no stream may stay quiet. Default 30m. */
  sessionTimeout?: Duration;
  /** How long a server may take to start and finish its handshake. Default 2m. */
  startTimeout?: Duration;
  /** How long one call may run; 0 for no limit. Default 1h. */
  callTimeout?: Duration;
  /** How long running calls get to finish at shutdown. Default 30s. */
  drainTimeout?: Duration;
  /** How long a caller waits for room at `maxConnections`. Default 30s. */
  acquireTimeout?: Duration;
  /** The age at which a connection is retired. Default: never. */
  maxLifetime?: Duration;
  /** Connections to this server at once. Default 64. */
  maxConnections?: number;
  /** Calls on one connection at once. Default: no limit. */
  maxConcurrency?: number;
  /** Events kept for a session that is not reading. Default 1000. */
  maxQueuedEvents?: number;
  /** Bytes kept for a session that is not reading. Default 16MiB. */
  maxQueuedBytes?: Size;
  /** The largest single message. Default 64MiB, at most 256MiB. */
  maxMessageBytes?: Size;
  /** Answers handshakes and lists from the catalog, so that the process starts at the first call. Default true. */
  catalog?: boolean;
  /** How long a catalog entry is trusted. Default 24h. */
  catalogLifetime?: Duration;
  /** Spare processes to keep started, but not yet initialized, so that a first call is quick. Default 0. */
  warm?: number;
  /** Whether losing a connection's private state fails one call (`error`, the default) or is only logged. */
  onStateLoss?: 'error' | 'continue';
  /** Gives the process the whole environment, not only the system variables. Default false. */
  inheritEnv?: boolean;
  /** Offers only these tools. Default: all. */
  includeTools?: readonly string[];
  /** Hides these tools, even if `includeTools` names them. */
  excludeTools?: readonly string[];
}

/** A server that Moorage starts, and talks to over stdio. */
export interface CommandServerConfig extends ServerSettings {
  type?: 'stdio';
  /** The program alone. It runs without a shell. */
  command: string;
  args?: readonly string[];
  /** Variables for the process. One whose value is undefined is left out. */
  env?: Readonly<Record<string, string | undefined>>;
  cwd?: string;
  /** Skips this server. */
  disabled?: boolean;
}

/** A server that is reached over HTTP. */
export interface UrlServerConfig extends ServerSettings {
  /** With a `url`: Streamable HTTP, or the old SSE transport. Found from the URL when absent. */
  type?: 'http' | 'sse';
  url: string;
  headers?: Readonly<Record<string, string>>;
  /** A proxy's URL, or false for none. Default: from `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
  proxy?: string | false;
  /** A PEM file of certificate authorities to trust besides the usual ones. */
  caFile?: string;
  /** How to log in, if the server asks for it; false for never. An `Authorization` header also means never. */
  oauth?: OAuthSettings | false;
  /** Set by `loadConfig`, so that an error can name the `moorage login` command to run. */
  configFile?: string;
  /** Skips this server. */
  disabled?: boolean;
}

/** What `loadConfig` returns for an entry that cannot run, such as one that names an unset variable. */
export interface UnavailableServerConfig extends ServerSettings {
  /** The reason, which callers of this server are told. */
  unavailable: string;
}

export type ServerConfig = CommandServerConfig | UrlServerConfig | UnavailableServerConfig;

export interface ReplicasConfig {
  /** The URL of the Valkey or Redis server that all replicas use. `MOORAGE_STORE_URL` overrides it. */
  store?: string;
  /** `HOST` or `HOST:PORT` at which the others reach this one. `MOORAGE_REPLICA_ADDRESS` overrides it. Default: where it listens. */
  address?: string;
  /** How long after its last sign of life a replica's sessions may be taken over. Default 5s. */
  leaseTime?: Duration;
  /** Keeps clusters that share one store apart. Default `moorage`. */
  cluster?: string;
}

/** Settings that belong to no single server. */
export interface MoorageConfig extends TeamConfig {
  /** Settings for every server that does not set its own. */
  defaults?: ServerSettings;
  /** Host names that the gateway answers to, besides loopback. */
  allowedHosts?: readonly string[];
  /** Origins of web pages that may call the gateway, such as `https://app.example.com`. */
  allowedOrigins?: readonly string[];
  /** Lets the operator's pages start servers that are not in the config, also off loopback. Default false. */
  allowBrowserConfig?: boolean;
  /** How many expired sessions are remembered for clients that may return. Default 10000. */
  maxDormantSessions?: number;
  /** How long a quiet stream goes without a keep-alive comment. Default 15s. */
  keepAliveInterval?: Duration;
  /** How long `/mcp` waits for a slow server before it answers without it. Default 5s. */
  mergeTimeout?: Duration;
  /** Counts from the start, and serves `/metrics`. Default false. */
  metrics?: boolean;
  /** Makes a span of each call, with the OpenTelemetry SDK that the process has registered. Default false. */
  traces?: boolean;
  /** A file, or `stdout`, that gets one line for each call. Default: none. */
  auditLog?: string;
  /** Runs this gateway as one of several behind a balancer. A reload does not change it. */
  replicas?: ReplicasConfig;
}

/** A config as written in code. Its text is literal: only `loadConfig` expands variables. */
export interface Config {
  /** The servers, by name. */
  mcpServers: Record<string, ServerConfig>;
  moorage?: MoorageConfig;
}
