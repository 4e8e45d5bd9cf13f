/** Why a connection stopped taking calls, with the words that errors and logs use for it. */
export const CLOSE_REASONS = {
  idle: 'it was idle for idleTimeout',
  capacity: 'its place was needed at maxConnections',
  lifetime: 'it reached maxLifetime',
  reload: "the server's config changed",
  restart: 'the server was restarted',
  killed: 'an operator killed it',
  released: 'its scope was released',
  'session-ended': 'its session ended',
  'session-expired': 'its client was away for too long',
  ambiguous: 'its messages could no longer be traced to one session',
  forgotten: 'the server no longer knew its session',
  probed: 'it only showed which era the server speaks',
  listed: 'it only filled the catalog',
  died: 'the server exited',
  'start-failed': 'the server did not start',
  shutdown: 'Moorage shut down',
} as const;

export type CloseReason = keyof typeof CLOSE_REASONS;

export type SessionEndReason =
  | 'client'
  | 'operator'
  | 'revoked'
  | 'expired'
  | 'handshake-failed'
  | 'moved'
  | 'server-gone'
  | 'server-removed'
  | 'shutdown';

/** Everything observable. `connection` and `session` are short labels, safe to log. */
export type MoorageEvent = { readonly server: string } & (
  | { readonly type: 'connection.opened'; readonly connection: number; readonly pid: number | undefined }
  | {
      readonly type: 'connection.closed';
      readonly connection: number;
      readonly reason: CloseReason;
      readonly error: string | undefined;
    }
  | {
      /** A line of stderr, noise on stdout, or a message that no single session can have caused. */
      readonly type: 'server.log';
      readonly connection: number;
      readonly source: 'stderr' | 'stdout' | 'protocol';
      readonly line: string;
    }
  /** Their `server` is `*`. */
  | { readonly type: 'config.reloaded'; readonly changed: readonly string[] }
  | { readonly type: 'limit.reached'; readonly principal: string | undefined; readonly limit: string }
  | { readonly type: 'config.rejected'; readonly error: string }
  | { readonly type: 'store.down'; readonly error: string }
  | { readonly type: 'store.up' }
  | { readonly type: 'replica.joined' | 'replica.unreachable' | 'replica.gone'; readonly address: string }
  | { readonly type: 'state.lost'; readonly connection: number; readonly reason: CloseReason }
  | { readonly type: 'catalog.unsaved'; readonly error: string }
  /** Their `server` is `*` too. */
  | { readonly type: 'audit.failing'; readonly error: string }
  | { readonly type: 'audit.dropped'; readonly count: number }
  | { readonly type: 'lease.long'; readonly connection: number; readonly holder: string }
  | { readonly type: 'session.opened' | 'session.dormant' | 'session.resumed'; readonly session: string }
  | { readonly type: 'session.closed'; readonly session: string; readonly reason: SessionEndReason }
  | { readonly type: 'events.dropped'; readonly session: string; readonly count: number }
);

export type EventListener = (event: MoorageEvent) => void;

/** A client's request has ended. A listener copies what it keeps: the messages may be large. */
export interface CallEvent {
  readonly type: 'call.ended';
  /** `*` if the merged endpoint answered for all of its servers, or for none. */
  readonly server: string;
  readonly client: string;
  readonly principal: string | undefined;
  /** `error`: the server's own. `failed`: Moorage's, with its code in `code`. */
  readonly outcome: 'ok' | 'error' | 'failed' | 'cancelled';
  readonly code: string | undefined;
  /** On the `performance.now()` clock. */
  readonly startedAt: number;
  readonly duration: number;
  readonly request: {
    readonly id: string;
    readonly method: string;
    readonly params: Record<string, unknown>;
    readonly bytes: string;
  };
  readonly response: ObservedResponse | undefined;
}

export interface ObservedResponse {
  readonly bytes: string;
  /** The same bytes, for reading a part without joining a long response. */
  readonly wire: { readonly length: number; slice(start: number, end: number): string };
}

/** A lease that was not granted at once has stopped waiting, with or without a connection. */
export type WaitListener = (server: string, duration: number) => void;

/** Runs a user's callback. A throw becomes a process warning, and disturbs no call. */
export function guarded(callback: () => void): void {
  try {
    callback();
  } catch (error) {
    process.emitWarning(error instanceof Error ? error : String(error));
  }
}

/** The one stream that logs, metrics and users subscribe to. */
export class Events {
  private readonly listeners = new Set<EventListener>();
  private readonly waitListeners = new Set<WaitListener>();
  private callListeners: readonly ((event: CallEvent) => void)[] = [];

  /** Calls are too many to report to nobody. */
  get wantsCalls(): boolean {
    return this.callListeners.length > 0;
  }

  /** The listener runs on the call path: it must be quick, and must not throw. */
  subscribeToCalls(listener: (event: CallEvent) => void): () => void {
    this.callListeners = [...this.callListeners, listener];
    return () => {
      this.callListeners = this.callListeners.filter((other) => other !== listener);
    };
  }

  emitCall(event: CallEvent): void {
    for (const listener of this.callListeners) listener(event);
  }

  /** The listener runs on the call path too. */
  subscribeToWaits(listener: WaitListener): () => void {
    this.waitListeners.add(listener);
    return () => this.waitListeners.delete(listener);
  }

  emitWait(server: string, duration: number): void {
    for (const listener of this.waitListeners) listener(server, duration);
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: EventListener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Listeners run after the current step, so they cannot see or disturb a state change half done. */
  emit(event: MoorageEvent): void {
    for (const listener of this.listeners) queueMicrotask(() => guarded(() => listener(event)));
  }
}
