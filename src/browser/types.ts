import type { MoorageError } from '../errors.js';
import type { GatewayAddress } from './api.js';
import type { RpcMessage } from './conversation.js';
import type { AuthChallenge, LogLine } from './wire.js';

export type Target =
  | { /** A server of the gateway's config. */ readonly server: string; readonly config?: undefined }
  | {
      /** An entry as in `mcpServers`, for a server that is not in the config. It needs the operator's token. */
      readonly config: Readonly<Record<string, unknown>>;
      readonly server?: undefined;
    };

export type ConnectOptions = GatewayAddress &
  Target & {
    /** Finds the session again after a login. Default: `server`, or "config". Equal names are matched in order. */
    readonly name?: string | undefined;
  };

export interface TransportListeners {
  /** Hears every change of `state`. */
  readonly onState?: ((state: TransportState) => void) | undefined;
  readonly onLog?: ((line: LogLine) => void) | undefined;
  /** Takes the answer to a request that the page made before it left for a login. */
  readonly onLateResponse?: ((response: RpcMessage) => void) | undefined;
}

export type BrowserTransportOptions = ConnectOptions & TransportListeners;

/** Each change makes a new object. */
export interface TransportState {
  /** While `reconnecting`, messages wait. `closed` is final. */
  readonly status: 'connecting' | 'connected' | 'reconnecting' | 'closed';
  readonly sessionId: string | undefined;
  /**
   * `resumed`: the session waited while the page was away, for a login or in the back/forward cache.
   * `afresh`: the earlier session was gone, and the server's state with it. Tell the user.
   */
  readonly continuity: 'new' | 'resumed' | 'afresh';
  /** Set while the server waits for a login. Answer it with `login()`. */
  readonly challenge: AuthChallenge | undefined;
  /** Why it is `closed`, unless by `close()`. */
  readonly error: MoorageError | undefined;
}

export const INITIAL_STATE: TransportState = {
  status: 'connecting',
  sessionId: undefined,
  continuity: 'new',
  challenge: undefined,
  error: undefined,
};
