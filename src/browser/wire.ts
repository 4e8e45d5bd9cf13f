// What the browser API puts on the wire. The gateway imports this file too, so it uses nothing of the DOM.
import type { ErrorCode, Exit } from '../errors.js';

/** A stream's request names each of its sessions, and has to fit in an HTTP header. */
export const MAX_SESSIONS_PER_STREAM = 100;

/** A line from the session's own process, or from Moorage about the session. */
export interface LogLine {
  readonly source: 'stderr' | 'stdout' | 'moorage';
  readonly line: string;
  /** On the line that reports a gap: how many events were lost. */
  readonly dropped?: number;
}

/** A remote server wants a person to log in. */
export interface AuthChallenge {
  readonly server: string;
  /** The login page. It is always an http(s) URL. */
  readonly url: string;
  /** Names this login. */
  readonly state: string;
}

/** Why a session is over. It has the fields of `Exit` if a process ended. */
export interface TransportFailure extends Partial<Exit> {
  readonly code: ErrorCode;
  readonly message: string;
}

export type SessionEvent =
  | { readonly type: 'message'; readonly data: object }
  | { readonly type: 'stdio_log'; readonly data: LogLine }
  | { readonly type: 'auth_challenge'; readonly data: AuthChallenge }
  | { readonly type: 'transport_error'; readonly data: TransportFailure };

/** What only a stream of several sessions says. */
export type SharedStreamEvent =
  | { readonly type: 'attached'; readonly data: { readonly challenge?: AuthChallenge } }
  | { readonly type: 'auth_settled'; readonly data: object }
  | { readonly type: 'unknown_session'; readonly data: object };

export type StreamEvent = SessionEvent | SharedStreamEvent;
