import { request } from '../message/build.js';
import { atMost } from '../time.js';
import { ask, type Conversation } from '../upstream/upstream.js';

const PING = request('ping');

/** How long a new connection waits for a ping, and for a client to list its roots. */
const PING_LIMIT_MS = 500;
const ROOTS_LIMIT_MS = 5000;
/** Servers check new roots against the disk before they use them, and signal nothing when done. */
const ROOTS_SETTLE_MS = 50;

/**
 * A call is already waiting, so a server that fetches roots as it starts would run that call without them.
 * `rootsAnswered` gives the pending answer, if the server has asked.
 */
export async function letRootsSettle(
  conversation: Conversation,
  rootsAnswered: () => Promise<void> | undefined,
): Promise<void> {
  const ping = (): Promise<void> =>
    atMost(
      PING_LIMIT_MS,
      ask(conversation, PING).catch(() => {}),
    );
  await ping();
  const answered = rootsAnswered();
  if (!answered) return;
  await atMost(ROOTS_LIMIT_MS, answered);
  await ping();
  await new Promise((resolve) => setTimeout(resolve, ROOTS_SETTLE_MS));
}
