import { MINUTE } from '../../config/quantities.js';

export const LOGIN_TIMEOUT = 10 * MINUTE;

/** A login that needs a person. */
export interface AuthorizeRequest {
  readonly server: string;
  /** Whose login it is; undefined for the operator's own. */
  readonly principal: string | undefined;
  /** The page to send the person to. It is always an http(s) URL. */
  readonly url: string;
  /** Where their browser goes afterwards. */
  readonly redirectUri: string;
  /** Aborts once the login is over, however it ended. */
  readonly signal: AbortSignal;
  /** Takes the query of the redirect and stores the login, also after `signal` has aborted. */
  finish(params: URLSearchParams): Promise<void>;
}

/**
 * Shows a person the login page. If it returns nothing, Moorage waits for their browser on loopback.
 * A program that receives the redirect itself returns the URL that the browser came back to.
 */
export interface AuthorizeHook {
  (request: AuthorizeRequest): Returned | Promise<Returned>;
  /** Where the hook's own program receives the redirect, for servers whose settings name no other place. */
  readonly redirectUri?: string;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a hook that only prints the URL returns void
type Returned = string | URL | undefined | void;
