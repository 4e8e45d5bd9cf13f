import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Bytes } from '../message/bytes.js';
import type { Message } from '../message/message.js';
import type { Standing } from '../session/lone-request.js';
import type { Visit, Visitor } from './visit.js';

/**
 * What the fronts ask of a gateway that is one of several. Each method either has the request answered
 * elsewhere, or calls `here`, at once or later, for the front to go on as a single gateway would.
 */
export interface Replicas {
  /** True if the request came from another replica and has been answered. */
  intercept(req: IncomingMessage, res: ServerResponse): boolean;
  /** Streamable HTTP of the legacy era. A GET or DELETE has no body. */
  legacy(visit: Visit, body: Message | Message[] | undefined, here: () => void): void;
  modern(visit: Visit, message: Message, here: (standing: Standing) => void): void;
  oldSse(visit: Visit, sessionId: string, body: Message | Message[], here: () => void): void;
  /** Without a session id, any replica will do. */
  browser(visitor: Visitor, sessionId: string | undefined, body: Bytes | undefined, here: () => void): void;
  /** One stream for several sessions. `cursors` has each one's last event id, by its id. */
  browserEvents(visitor: Visitor, cursors: ReadonlyMap<string, string>, here: () => void): void;
  /** A step of the login that `state` names. */
  login(
    visitor: Pick<Visitor, 'req' | 'res'>,
    state: string,
    body: Bytes | undefined,
    here: () => void,
  ): void;
  /** Says how to tell whether a login is open here. */
  findLoginsWith(isOpen: (state: string) => boolean): void;
}
