import type { ServerDefinition } from '../../config/types.js';
import { accountAt } from './account.js';
import { Credentials } from './credentials.js';
import type { AuthorizeHook } from './hook.js';

export type { AuthorizeHook, AuthorizeRequest } from './hook.js';

/** Whose login a connection uses. */
export interface LoginContext {
  /** Undefined for the operator's own login, which a shared connection uses too. */
  readonly principal?: string | undefined;
  /** Without it, a server that wants a new login fails with `LOGIN_REQUIRED`. */
  readonly onAuthorize?: AuthorizeHook | undefined;
}

/** A 401, or a 403 with a `WWW-Authenticate` header. */
export interface Challenge {
  readonly status: number;
  readonly wwwAuthenticate: string | undefined;
  /** The `Authorization` value that was refused, if one was sent. */
  readonly refused: string | undefined;
  /** The request only ends a session, which is worth a renewal but not a person's time. */
  readonly isFarewell?: boolean;
}

/** The credentials of one link. */
export interface Authorizer {
  /** The `Authorization` value for the next request. It is a promise only while a token is being fetched. */
  header(): string | undefined | Promise<string | undefined>;
  /**
   * Resolves true once `header` has something worth another try, and false if the refusal should stand as it is.
   * Rejects with `LOGIN_REQUIRED` or `LOGIN_FAILED`.
   */
  challenged(challenge: Challenge): Promise<boolean>;
  /** As `Link.hasAwaitedPerson`. */
  hasAwaitedPerson(ms: number): boolean;
  /** Ends the wait for a person, and gives a renewal that is under way a few seconds to be stored. */
  close(): Promise<void>;
}

export function authorizerFor(definition: ServerDefinition, login: LoginContext): Authorizer | undefined {
  const account = accountAt(definition, login.principal);
  return account && new Credentials(account, login);
}
