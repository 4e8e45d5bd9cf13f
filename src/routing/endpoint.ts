import type { Settings } from '../config/types.js';
import type { Events } from '../events.js';
import type { AuthorizeHook } from '../upstream/oauth/authorizer.js';
import type { Audience, Channel } from './channel.js';
import type { Identity } from './key.js';
import type { Usage } from './usage.js';

/** Whoever a channel is opened for. */
export interface Client extends Identity {
  /** Names the client in stats and logs. */
  readonly label: string;
  readonly audience: Audience;
  readonly onAuthorize?: AuthorizeHook | undefined;
  /** Where what the client holds is counted. Without it, no limit applies. */
  readonly usage?: Usage | undefined;
  /** Hears whether a server holds private state of this client. */
  readonly onState?: ((server: string, exists: boolean) => void) | undefined;
  /** Begins the `requestState` of its parked calls, so that any replica can tell where they wait. */
  readonly statePrefix?: string | undefined;
  /** Servers that held such state at a gateway which is gone. Each is taken out when its loss has been recorded. */
  readonly lostStateAt?: Set<string> | undefined;
}

export type DeliverySettings = Pick<
  Settings,
  'detachGrace' | 'sessionTimeout' | 'maxQueuedEvents' | 'maxQueuedBytes' | 'maxMessageBytes'
>;

/** What a client connects to: one server, or several merged. */
export interface Endpoint {
  readonly name: string;
  readonly settings: DeliverySettings;
  readonly events: Events;
  /** A channel without a session takes modern requests only. It holds nothing between them, and needs no closing. */
  open(client: Client): Channel;
}
