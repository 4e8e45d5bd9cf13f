import type { Client } from '@modelcontextprotocol/client';
import { useCallback, useEffect, useRef, useState } from 'react';
import { MoorageError } from '../errors.js';
import { BrowserTransport } from './transport.js';
import { type ConnectOptions, INITIAL_STATE, type TransportListeners, type TransportState } from './types.js';
import type { LogLine } from './wire.js';

const MAX_LOG_LINES = 1000;
/** The SDK gives up after a minute. The gateway's `startTimeout` knows better, and says why. */
const HANDSHAKE_TIMEOUT_MS = 24 * 60 * 60 * 1000;

/** The part of an SDK client that the hook uses. */
export interface Connectable {
  connect(transport: BrowserTransport, options: { timeout: number }): Promise<void>;
}

export type UseMcpOptions<C extends Connectable = Client> = ConnectOptions &
  Pick<TransportListeners, 'onLateResponse'> & {
    /** Makes the SDK client, with its capabilities and handlers. It is called once for each connection. */
    readonly createClient: () => C;
    /** False holds no session. Default true. */
    readonly enabled?: boolean | undefined;
  };

interface Snapshot<C> extends Omit<TransportState, 'error'> {
  /** Set from the end of the handshake until `closed`. Before it, `status` stays `connecting`. */
  readonly client: C | undefined;
  readonly error: Error | undefined;
  /** The last 1,000 lines, oldest first. */
  readonly logs: readonly LogLine[];
}

export interface McpConnection<C = Client> extends Snapshot<C> {
  /** Takes the tab to the login that `challenge` asks for, and back to `returnTo` (default: this address). */
  login(returnTo?: string): Promise<void>;
  /** Ends the session, if there is one, and starts a new one. */
  reconnect(): void;
}

const CONNECTING: Snapshot<never> = { ...INITIAL_STATE, client: undefined, logs: [] };
const DISABLED: Snapshot<never> = { ...CONNECTING, status: 'closed' };

/** Holds a session for as long as the component is mounted. A change of gateway or server starts a new one. */
export function useMcp<C extends Connectable = Client>(options: UseMcpOptions<C>): McpConnection<C> {
  const { url, token, server, config, name, enabled = true } = options;
  const [attempt, setAttempt] = useState(0);
  const key = JSON.stringify([
    url,
    typeof token === 'string' && token,
    server,
    config,
    name,
    attempt,
    enabled,
  ]);
  const [held, setHeld] = useState<{ key: string; snapshot: Snapshot<C> }>();
  const latest = useRef(options);
  const transport = useRef<BrowserTransport>(undefined);
  useEffect(() => {
    latest.current = options;
  });

  useEffect(() => {
    if (!enabled) return;
    let snapshot: Snapshot<C> = CONNECTING;
    let isMounted = true;
    const change = (part: Partial<Snapshot<C>>): void => {
      snapshot = { ...snapshot, ...part };
      if (isMounted) setHeld({ key, snapshot });
    };
    const currentToken = (): string | undefined => {
      const { token } = latest.current;
      return typeof token === 'function' ? token() : token;
    };
    const own = new BrowserTransport({
      ...latest.current,
      token: typeof latest.current.token === 'function' ? currentToken : latest.current.token,
      onState: (state) => {
        if (state.status === 'closed') change({ ...state, client: undefined });
        else change({ ...state, status: snapshot.client ? state.status : 'connecting' });
      },
      onLog: (line) => change({ logs: [...snapshot.logs.slice(1 - MAX_LOG_LINES), line] }),
      onLateResponse: (response) => latest.current.onLateResponse?.(response),
    });
    transport.current = own;
    change({});

    const connect = async (): Promise<void> => {
      if (!isMounted) return;
      const client = latest.current.createClient();
      await client.connect(own, { timeout: HANDSHAKE_TIMEOUT_MS });
      if (own.state.status !== 'closed') change({ client, status: own.state.status });
    };
    // Strict mode mounts twice in one tick. The first mount must not claim a saved session, only to end it.
    Promise.resolve()
      .then(connect)
      .catch((error: Error) => {
        void own.close();
        change({ error: own.state.error ?? error });
      });
    return () => {
      isMounted = false;
      void own.close();
    };
  }, [key, enabled]);

  const login = useCallback(async (returnTo?: string) => {
    if (!transport.current) throw new MoorageError('CLOSED', 'There is no session to log in for');
    await transport.current.login(returnTo);
  }, []);
  const reconnect = useCallback(() => setAttempt((count) => count + 1), []);
  const snapshot = held?.key === key ? held.snapshot : CONNECTING;
  return { ...(enabled ? snapshot : DISABLED), login, reconnect };
}
