import { hash } from 'node:crypto';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AuthorizationServerMetadata, OAuthClientInformationMixed } from '@modelcontextprotocol/client';
import { stateFolder } from '../../config/home.js';
import type { OAuthSettings } from '../../config/types.js';
import { MoorageError, messageOf } from '../../errors.js';
import { objectIn } from '../../message/json.js';

const FORMAT_VERSION = 1;

/** The authorization server of an MCP server. */
export interface Authority {
  readonly issuer: string;
  /** Undefined for a 2025-03-26 server that publishes none, and so has its endpoints at fixed paths. */
  readonly metadata: AuthorizationServerMetadata | undefined;
  /** The name under which it knows the MCP server. */
  readonly resource: string;
}

export interface Tokens {
  readonly access: string;
  readonly refresh?: string | undefined;
  /** Milliseconds since 1970. Both are absent if the authorization server gave no lifetime. */
  readonly renewAt?: number;
  readonly expiresAt?: number;
}

export interface Login {
  readonly authority: Authority;
  /** Never holds a secret from the config. */
  readonly client: OAuthClientInformationMixed;
  /** The redirect URI with which Moorage registered `client`, while a later login may use that client again. */
  readonly registeredFor?: string | undefined;
  /** When a person gave it, in milliseconds since 1970. */
  readonly madeAt?: number;
  /** What was asked for, which may be more than was granted. */
  readonly scope: string | undefined;
  /** Undefined once the authorization server has disowned them. */
  readonly tokens: Tokens | undefined;
}

/** The file of one login. Anyone may read it; only a holder of the lock on `path` may change it. */
export class LoginFile {
  readonly path: string;

  constructor(url: string, oauth: OAuthSettings, principal: string | undefined) {
    const { grant = 'authorization_code', clientId, clientMetadataUrl, issuer, scopes = [] } = oauth;
    const owner = grant === 'client_credentials' ? undefined : principal;
    const key = [new URL(url).href, grant, clientId ?? clientMetadataUrl, issuer, scopes.toSorted(), owner];
    const name = hash('sha256', JSON.stringify(key)).slice(0, 32);
    this.path = join(stateFolder(), 'logins', `${name}.json`);
  }

  read(): Login | undefined {
    let stored: Readonly<Record<string, unknown>>;
    try {
      stored = objectIn(JSON.parse(readFileSync(this.path, 'utf8')));
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
      // A parser's message quotes the file, which holds secrets.
      throw this.#unreadable(error instanceof SyntaxError ? 'it is not JSON' : messageOf(error));
    }
    if (stored.version !== FORMAT_VERSION)
      throw this.#unreadable(`it is not in format version ${FORMAT_VERSION}`);
    if (!stored.authority || !stored.client) throw this.#unreadable('it is incomplete');
    return stored as unknown as Login;
  }

  write(login: Login): void {
    const draft = `${this.path}.draft`;
    const content = JSON.stringify({ version: FORMAT_VERSION, ...login }, null, 2);
    writeFileSync(draft, `${content}\n`, { mode: 0o600, flush: true });
    renameSync(draft, this.path);
  }

  remove(): void {
    for (const path of [this.path, `${this.path}.draft`]) rmSync(path, { force: true });
  }

  #unreadable(problem: string): MoorageError {
    return new MoorageError(
      'LOGIN_FAILED',
      `Cannot read ${this.path}: ${problem}. Delete it and log in again`,
    );
  }
}
