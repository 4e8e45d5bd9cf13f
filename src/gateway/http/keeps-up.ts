import type { ServerResponse } from 'node:http';
import { RPC_CODES } from '../../errors.js';
import type { Message } from '../../message/message.js';
import type { Session } from '../../session/session.js';
import { refuse } from './refusal.js';

/** For a front that answers on the main stream. Refuses the requests of a client that does not read it, and gives false. */
export function keepsUp(session: Session, messages: readonly Message[], res: ServerResponse): boolean {
  if (!session.outbox.backlog.isSwamped || !messages.some(({ kind }) => kind === 'request')) return true;
  refuse(res, 429, 'This request was not run: too many answers are unread. Read the event stream first', {
    rpcCode: RPC_CODES.OVERLOADED,
  });
  return false;
}
