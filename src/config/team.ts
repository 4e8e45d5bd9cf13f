// The settings of a gateway that several people share, as they are written and as they are read.

import type { Size } from './config.js';

/** Every server, some with all their tools, or each with the tools named. */
export type ServerRights = '*' | readonly string[] | Readonly<Record<string, '*' | readonly string[]>>;

export interface Limits<Bytes = number> {
  /** Sessions that are not dormant. */
  readonly maxSessions: number;
  /** Requests that have no answer yet. */
  readonly maxCalls: number;
  /** Of those, the ones that wait for a connection or for a turn on one. */
  readonly maxWaitingCalls: number;
  /** One second's worth may come at once. */
  readonly maxRequestsPerSecond: number;
  /** Request bodies, running calls and backlogs together. */
  readonly maxBufferedBytes: Bytes;
}

export interface PrincipalLimits<Bytes = number> extends Limits<Bytes> {
  /** Connections to any one server. Default: half of that server's `maxConnections`. */
  readonly maxConnections?: number;
}

/** What a token or a rule grants. Nothing is granted that is not named. */
export interface Grant<Bytes = number> {
  readonly servers?: ServerRights | undefined;
  /** The operator API, the console and `/metrics`. */
  readonly operator?: boolean | undefined;
  /** `/metrics` alone. */
  readonly metrics?: boolean | undefined;
  /** In place of those in `limits.perPrincipal`. */
  readonly limits?: Partial<PrincipalLimits<Bytes>> | undefined;
}

export interface NamedToken<Bytes = number> extends Grant<Bytes> {
  /** The token's hash in hex, as `moorage token new` prints it. Several, while one replaces another. */
  readonly sha256: string | readonly string[];
  /** A date or a time in ISO 8601, from which on the token is refused. */
  readonly expires?: string | undefined;
}

export type ClaimValue = string | number | boolean;

export interface OidcRule<Bytes = number> extends Grant<Bytes> {
  /** Each claim must have its value, or one of its values. `{}` matches everyone whom the issuer knows. */
  readonly claims: Readonly<Record<string, ClaimValue | readonly ClaimValue[]>>;
}

export interface OidcSettings<Bytes = number> {
  /** Exactly as it stands in the `iss` claim. */
  readonly issuer: string;
  /** A JWT gets the rights of every rule that it matches. */
  readonly rules: readonly OidcRule<Bytes>[];
  /** What `aud` must hold. Default: `publicUrl`, or the URL of the endpoint that is called. */
  readonly audience?: string | undefined;
  /** What clients are told to ask the issuer for. */
  readonly scopes?: readonly string[] | undefined;
  /** The claim that tells people apart. Default `sub`. */
  readonly subjectClaim?: string | undefined;
  /** Subjects that are refused, whatever their JWTs say. */
  readonly blocked?: readonly string[] | undefined;
  /** Default: from the issuer's metadata. */
  readonly jwksUri?: string | undefined;
  /** A PEM file of certificate authorities to trust for the issuer, besides the usual ones. */
  readonly caFile?: string | undefined;
}

/** PEM files. */
export interface TlsSettings {
  readonly certFile: string;
  readonly keyFile: string;
}

export interface TeamSettings<Bytes = number> {
  /** The origin at which clients reach the gateway, such as `https://mcp.example.com`. */
  readonly publicUrl?: string;
  /** Named tokens. Each is a principal. */
  readonly tokens?: Readonly<Record<string, NamedToken<Bytes>>>;
  /** The issuer whose JWTs name principals. */
  readonly oidc?: OidcSettings<Bytes>;
  /** Serves HTTPS with this certificate and key. */
  readonly tls?: TlsSettings;
  /** Limits for all clients together, and for each principal. */
  readonly limits?: {
    readonly total?: Partial<Limits<Bytes>> | undefined;
    readonly perPrincipal?: Partial<PrincipalLimits<Bytes>> | undefined;
  };
}

export type TeamConfig = TeamSettings<Size>;
