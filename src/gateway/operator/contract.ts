// What the operator API sends. Times are milliseconds since 1970 on the gateway's clock; `now` gives its reading.

/** `stopped`: it has no connection, and gets one with its next call. `failing`: its latest start failed or it keeps dying. */
export type ServerState = 'unavailable' | 'paused' | 'failing' | 'starting' | 'busy' | 'idle' | 'stopped';

export interface Ending {
  readonly at: number;
  /** One of `CLOSE_REASONS`. */
  readonly reason: string;
  /** The reason in words. */
  readonly why: string;
  /** For a death or a failed start: the exit code and the end of stderr. */
  readonly error: string | undefined;
}

export interface ServerView {
  readonly name: string;
  readonly state: ServerState;
  /** Why it is unavailable or failing. */
  readonly problem: string | undefined;
  readonly transport: 'stdio' | 'remote' | undefined;
  /** The command, or the URL's origin. Arguments and paths may hold secrets, and are left out. */
  readonly target: string | undefined;
  readonly mode: string | undefined;
  /** Its endpoint. Undefined for a server that a client brought along. */
  readonly path: string | undefined;
  readonly connections: number;
  readonly maxConnections: number;
  readonly calls: number;
  readonly waiting: number;
  /** Of its process trees. Undefined where it cannot be measured. */
  readonly memoryBytes: number | undefined;
  readonly lastExit: Ending | undefined;
}

/** `GET /api/status` */
export interface Status {
  readonly now: number;
  readonly version: string;
  readonly pid: number;
  readonly url: string;
  /** Why the config file was not taken in, if it was not. */
  readonly configProblem: string | undefined;
  readonly startedAt: number;
  readonly isDraining: boolean;
  readonly needsToken: boolean;
  readonly isCapturing: boolean;
  /** Of the gateway's own process. */
  readonly memoryBytes: number;
  readonly sessions: { readonly live: number; readonly dormant: number };
  readonly servers: readonly ServerView[];
}

/** Lists take `server`, `q` (text to look for), `offset` and `limit` (100 by default, 1000 at most). */
export interface Page<Item> {
  readonly now: number;
  readonly total: number;
  readonly items: readonly Item[];
}

export interface LeaseView {
  readonly kind: string;
  readonly holder: string;
  readonly isWaiting: boolean;
  readonly since: number;
  /** The method, and the tool if there is one. */
  readonly work: string | undefined;
}

export interface Moment {
  readonly at: number;
  readonly state: 'starting' | 'busy' | 'idle' | 'retired' | 'closing' | 'closed';
}

/** `GET /api/connections`: the open ones, newest first, then the latest that have closed. */
export interface ConnectionView {
  /** Unique in the gateway. */
  readonly id: number;
  readonly server: string;
  readonly state: 'starting' | 'busy' | 'idle' | 'closing' | 'closed';
  /** Why it takes no new calls, in words. */
  readonly retired: string | undefined;
  readonly pid: number | undefined;
  readonly memoryBytes: number | undefined;
  readonly hasPrivateState: boolean;
  /** When it idles out. */
  readonly evictsAt: number | undefined;
  readonly leaseCount: number;
  /** The oldest 50. */
  readonly leases: readonly LeaseView[];
  /** Its start and its latest changes, oldest first. Spells under a second are merged. */
  readonly timeline: readonly Moment[];
  readonly ending: Ending | undefined;
}

/** `GET /api/sessions`: live ones, newest first, then dormant ones. */
export interface SessionView {
  /** Names the session in leases, logs and this API. It is not the session's id. */
  readonly label: string;
  /** A server's name, or `*` for the merged endpoint. */
  readonly server: string;
  readonly front: string;
  /** What the client calls itself. */
  readonly client: string | undefined;
  readonly principal: string | undefined;
  readonly state: 'attached' | 'detached' | 'dormant';
  readonly openedAt: number;
  /** When it expires unless its client returns. */
  readonly reapsAt: number | undefined;
  readonly calls: number;
  readonly queuedEvents: number;
  readonly queuedBytes: number;
}

/** Feeds take `after` (the last `next` under the same filters), `server`, `q` and `limit`, and give the newest matches, oldest first. */
export interface Feed<Item> {
  readonly next: number;
  /** Entries since `after` that were no longer kept, or did not fit `limit`. */
  readonly missed: number;
  readonly items: readonly Item[];
}

/** `GET /api/calls`, also filtered by `outcome`. Calls are recorded from the first look until 5 minutes after the last. */
export interface CallView {
  readonly seq: number;
  readonly at: number;
  readonly server: string;
  readonly client: string;
  readonly principal: string | undefined;
  readonly method: string;
  /** The tool, the prompt, or the resource without its user, password and query. */
  readonly name: string | undefined;
  /** `tool_error`: a result with `isError`. `error`: the server's own. `failed`: Moorage's. The last two have a `code`. */
  readonly outcome: 'ok' | 'tool_error' | 'error' | 'failed' | 'cancelled';
  readonly code: string | undefined;
  readonly durationMs: number;
  readonly requestBytes: number;
  readonly responseBytes: number;
  readonly hasPayloads: boolean;
}

/** `GET /api/calls/SEQ`, for a call made while capture was on. Each text is cut at 64 KiB. */
export interface Payloads {
  readonly request: string;
  readonly response: string;
}

/** `GET /api/logs` */
export interface LogView {
  readonly seq: number;
  readonly at: number;
  readonly server: string;
  readonly connection: number;
  /** `moorage`: the connection opened or closed. */
  readonly source: 'stderr' | 'stdout' | 'protocol' | 'moorage';
  readonly line: string;
}

/** `GET /api/series?server=`: one for each of the last 120 whole seconds in which calls were being recorded, oldest first. */
export interface Sample {
  readonly at: number;
  readonly calls: number;
  readonly errors: number;
  readonly medianMs: number | undefined;
  readonly p99Ms: number | undefined;
}

// Actions answer 204:
//   POST /api/servers/NAME/restart | pause | resume | kill  DELETE /api/connections/ID      DELETE /api/sessions/LABEL
//   PUT | DELETE /api/capture                            POST /api/reload | stop
/** Every failure. */
export interface Refusal {
  readonly error: { readonly message: string };
}
