/** How one server is pooled. Durations are milliseconds; `Infinity` stands for no limit. */
export interface Settings {
  readonly mode: 'isolated' | 'per-user' | 'shared';
  readonly era: 'auto' | 'legacy' | 'modern';
  readonly idleTimeout: number;
  readonly detachGrace: number;
  readonly sessionTimeout: number;
  readonly startTimeout: number;
  readonly callTimeout: number;
  readonly drainTimeout: number;
  readonly acquireTimeout: number;
  readonly maxLifetime: number;
  readonly maxConnections: number;
  readonly maxConcurrency: number;
  readonly maxQueuedEvents: number;
  readonly maxQueuedBytes: number;
  readonly maxMessageBytes: number;
  readonly onStateLoss: 'error' | 'continue';
  readonly inheritEnv: boolean;
  readonly includeTools: readonly string[] | undefined;
  readonly excludeTools: readonly string[];
}

export interface CommandTarget {
  readonly type: 'stdio';
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string | undefined;
}

export interface UrlTarget {
  readonly type: 'remote';
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** Undefined when the config leaves it to be found from the URL. */
  readonly transport: 'http' | 'sse' | undefined;
  /** A proxy's URL, or false for none. Undefined leaves it to `HTTPS_PROXY` and its kin. */
  readonly proxy?: string | false | undefined;
  /** A PEM file of certificate authorities to trust besides the usual ones. */
  readonly caFile?: string | undefined;
}

/** One server, with every variable expanded and every default applied. */
export interface ServerDefinition {
  readonly name: string;
  readonly target: CommandTarget | UrlTarget;
  readonly settings: Settings;
}

/** Settings of the daemon as a whole, from the top-level `moorage` key. */
export interface GatewaySettings {
  readonly allowedHosts: readonly string[];
  readonly allowedOrigins: readonly string[];
  readonly maxDormantSessions: number;
  /** How long a quiet stream goes without a keep-alive comment. */
  readonly keepAliveInterval: number;
  /** How long an endpoint over several servers waits for a slow one before it answers without it. */
  readonly mergeTimeout: number;
}

/** The one shape that the rest of Moorage reads. */
export interface ResolvedConfig {
  readonly servers: readonly ServerDefinition[];
  /** Entries that cannot run as written, such as one that names an unset variable. */
  readonly unavailable: readonly { readonly name: string; readonly reason: string }[];
  readonly gateway: GatewaySettings;
}
