import { LISTS } from '../../message/era.js';
import type { Message } from '../../message/message.js';
import { ask } from '../../upstream/upstream.js';
import { listChangeOf } from '../modern/listen-filter.js';
import type { Route } from '../route.js';
import type { Switchboard } from '../switchboard.js';
import { readList, saysTheSame } from './entry.js';
import type { Lister } from './listers.js';
import type { Shelf } from './shelf.js';

/** Whether this is the process that the lister's requests go to. */
export function isServedBy({ route }: Lister, board: Switchboard): boolean {
  return route.key === board.connection.key && !board.isReservedAgainst(route);
}

/**
 * Compares what the shelf has answered with a process that is about to get its first request. The first pages
 * go out ahead of that request, which does not wait for them. Nothing read here ever enters the entry.
 */
export async function recheck(
  shelf: Shelf,
  board: Switchboard,
  client: Route,
  request: Message,
): Promise<void> {
  const { entry } = shelf;
  const { definition } = board.server;
  const methods = [...shelf.served].filter((method) => entry?.answers.has(method));
  const witnessed = new Map<string, Message | undefined>();
  const changes = new Set<Message>();
  const differs = (method: string, response: Message | undefined): boolean =>
    !saysTheSame(method, response, entry?.answers.get(method));

  const compare = async (method: string): Promise<void> => {
    const listing = await readList((page) => ask(board.conversation, page), request, method);
    if (!listing || !differs(method, listing.response)) return;
    // Later pages were read after the request, which may have changed them.
    if (listing.isOnePage) witnessed.set(method, listing.response);
    const change = listChangeOf(method) as Message;
    if (changes.has(change)) return;
    changes.add(change);
    for (const lister of [...shelf.listers]) if (isServedBy(lister, board)) lister.tell(change);
  };

  if (methods.includes('initialize') && differs('initialize', board.greeting))
    witnessed.set('initialize', board.greeting);
  await Promise.all(methods.filter((method) => LISTS.has(method)).map(compare));
  const isCurrent = shelf.entry === entry && board.server.definition === definition;
  if (isCurrent && changes.size + witnessed.size > 0) shelf.doubt(client, request, witnessed);
}
