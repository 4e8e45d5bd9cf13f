import type { ReplicaFields } from './replicas.js';
import type { TeamSettings } from './team.js';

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
  readonly catalog: boolean;
  readonly catalogLifetime: number;
  readonly warm: number;
  readonly onStateLoss: 'error' | 'continue';
  readonly inheritEnv: boolean;
  readonly includeTools: readonly string[] | undefined;
  readonly excludeTools: readonly string[];
}

export type Environment = Readonly<Record<string, string | undefined>>;

export interface CommandTarget {
  readonly type: 'stdio';
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string | undefined;
  /** Stands in for Moorage's own environment: that of the client which brought this server along. */
  readonly hostEnv?: Readonly<Record<string, string>> | undefined;
}

/** How Moorage logs in to a remote server. Most servers need none of this. */
export interface OAuthSettings {
  /** `client_credentials` logs in as the client itself, with no person. Default `authorization_code`. */
  readonly grant?: 'authorization_code' | 'client_credentials';
  /** A client that is already registered. Default: Moorage registers one. */
  readonly clientId?: string;
  readonly clientSecret?: string;
  /** An RSA or EC key in PEM form, which signs a JWT in place of a secret. */
  readonly privateKey?: string;
  /** The https URL of your client ID metadata document, for authorization servers that accept one. */
  readonly clientMetadataUrl?: string;
  /** The only authorization server to deal with. Default: the one that the server names. */
  readonly issuer?: string;
  /** Scopes to ask for, besides any that the server demands. Default: those that the server lists. */
  readonly scopes?: readonly string[];
  /** The loopback port that the browser returns to, as `http://localhost:PORT/callback`. Default: a free one. */
  readonly callbackPort?: number;
  /** The whole redirect URI, where the client is registered with another. */
  readonly redirectUri?: string;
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
  /** False switches OAuth off. Undefined leaves everything to discovery. */
  readonly oauth?: OAuthSettings | false | undefined;
  /** The file that the entry came from. */
  readonly configFile?: string | undefined;
}

/** One server, with every variable expanded and every default applied. */
export interface ServerDefinition {
  readonly name: string;
  readonly target: CommandTarget | UrlTarget;
  readonly settings: Settings;
}

/** Settings of the daemon as a whole, from the top-level `moorage` key. */
export interface GatewaySettings extends TeamSettings {
  readonly allowedHosts: readonly string[];
  readonly allowedOrigins: readonly string[];
  readonly allowBrowserConfig: boolean;
  readonly maxDormantSessions: number;
  /** How long a quiet stream goes without a keep-alive comment. */
  readonly keepAliveInterval: number;
  /** How long an endpoint over several servers waits for a slow one before it answers without it. */
  readonly mergeTimeout: number;
  readonly metrics?: boolean;
  readonly traces?: boolean;
  /** A file, or `stdout`. */
  readonly auditLog?: string;
  readonly replicas?: ReplicaFields;
}

/** The one shape that the rest of Moorage reads. */
export interface ResolvedConfig {
  readonly servers: readonly ServerDefinition[];
  /** Entries that cannot run as written, such as one that names an unset variable. */
  readonly unavailable: readonly { readonly name: string; readonly reason: string }[];
  /** The settings of a server that sets none. */
  readonly defaults: Settings;
  readonly gateway: GatewaySettings;
}
