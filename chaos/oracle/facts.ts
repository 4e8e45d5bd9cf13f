import type { Run } from '../server/journal.js';
import type { Script, ServerFault } from '../server/script.js';
import type { Era, Server } from '../servers.js';

export const PROMISES = {
  1: 'No call is cut off by housekeeping',
  2: 'Nothing is left behind',
  3: 'Nothing crosses between clients',
  4: 'Nothing runs twice',
  5: 'Nothing grows without bound, and nothing is lost in silence',
  6: 'Payloads pass unchanged',
};

export type PromiseNumber = keyof typeof PROMISES;

export type Front =
  | 'streamable'
  | 'streamless'
  | 'modern-http'
  | 'old-sse'
  | 'browser'
  | 'connect'
  | 'library-call'
  | 'library-transport';

/** Who a client is, and how it reaches its one server. */
export interface Identity {
  readonly name: string;
  readonly site: string;
  readonly front: Front;
  readonly era: Era;
  readonly server: Server;
  /** Whether it goes through the endpoint for all servers. */
  readonly isMerged: boolean;
  readonly principal: string;
  /** For the fronts that have no session. */
  readonly scope: string | undefined;
  /** See `Script`. It is the client's name if it is owed a connection of its own. */
  readonly tenant: string;
  readonly tool: 'read' | 'write';
}

export interface Failure {
  readonly kind: 'failed';
  /** One of Moorage's; `BROKEN` if the way to it broke; `GONE` for a 404; else the JSON-RPC number. */
  readonly code: string;
  readonly isNotSent: boolean;
  readonly message: string;
}

/** `error` is the server's own. The last two are the client's doing. */
export type Outcome = Failure | { readonly kind: 'result' | 'error' | 'cancelled' | 'abandoned' };

export interface Call extends Script {
  readonly who: Identity;
  /** `open` stands for all that a client does before its first call. */
  readonly method: string;
  readonly startedAt: number;
  endedAt: number;
  outcome: Outcome | undefined;
  /** How many progress notifications arrived. */
  heard: number;
  /** Why the call's question got no answer, if it got none. */
  refusal: string | undefined;
  run: Run | undefined;
}

export type SiteFault = 'reload' | 'bad-config' | 'restart' | 'pause' | 'kill' | 'sigkill' | 'sigterm';

/** `blip`: streams dropped and resumed within the grace. `away`: for longer. `rest`: no calls for a while. */
export type ClientFault = 'cancel' | 'vanish' | 'stall' | 'blip' | 'away' | 'rest' | 'end-session';

/** Something done on purpose. Each field that is set narrows down the calls that it can excuse. */
export interface Fault {
  readonly kind: ServerFault | SiteFault | ClientFault;
  readonly site: string;
  readonly server?: string | undefined;
  readonly client?: string | undefined;
  readonly tenant?: string | undefined;
  readonly peer?: string | undefined;
  readonly from: number;
  /** Infinity while it lasts. */
  until: number;
}

/** All that one client did and saw. */
export interface Story {
  readonly who: Identity;
  readonly calls: readonly Call[];
  /** How many events it was told that it had lost. */
  readonly toldLost: number;
}
