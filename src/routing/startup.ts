import { MoorageError, ServerError, ServerExitError } from '../errors.js';
import { notification, request } from '../message/build.js';
import type { Message } from '../message/message.js';
import { rpcErrorOf } from '../message/read.js';
import { atMost } from '../time.js';
import type { Upstream } from '../upstream/upstream.js';
import type { Handshake } from './handshake.js';

const INITIALIZED = notification('notifications/initialized');
const PING = request('ping');

/** How long a new connection waits for a ping, and for a client to list its roots. */
const PING_LIMIT_MS = 500;
const ROOTS_LIMIT_MS = 5000;
/** Servers check new roots against the disk before they use them, and signal nothing when done. */
const ROOTS_SETTLE_MS = 50;

/** Returns the server's `initialize` response, which later clients of the connection get as theirs. */
export async function shakeHands(name: string, upstream: Upstream, handshake: Handshake): Promise<Message> {
  const response = await upstream.ask(handshake.message);
  if (response.kind === 'error') throw new ServerError(rpcErrorOf(response));
  if (typeof response.result.protocolVersion !== 'string') {
    throw new MoorageError('START_FAILED', `Server "${name}" answered initialize without a protocolVersion`);
  }
  upstream.post(INITIALIZED);
  return response;
}

/**
 * A call is already waiting, so a server that fetches roots as it starts would run that call without them.
 * `rootsAnswered` gives the pending answer, if the server has asked.
 */
export async function letRootsSettle(
  upstream: Upstream,
  rootsAnswered: () => Promise<void> | undefined,
): Promise<void> {
  await atMost(PING_LIMIT_MS, upstream.ask(PING));
  const answered = rootsAnswered();
  if (!answered) return;
  await atMost(ROOTS_LIMIT_MS, answered);
  await atMost(PING_LIMIT_MS, upstream.ask(PING));
  await new Promise((resolve) => setTimeout(resolve, ROOTS_SETTLE_MS));
}

/** No caller's request has been sent when a start fails. */
export function asStartError(error: MoorageError): MoorageError {
  if (error instanceof ServerExitError) return new ServerExitError('START_FAILED', error.message, error);
  return error.outcome === 'unknown'
    ? new MoorageError('START_FAILED', error.message, { cause: error })
    : error;
}
