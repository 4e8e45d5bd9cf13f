import { HttpError } from '../../errors.js';
import { isLoopbackUrl } from '../../loopback.js';
import type { Remote } from './remote.js';

const MAX_REDIRECTS = 5;
const MOVED = [301, 307, 308];
/** These may come after the server has acted, so only a GET follows them. */
const SEE_ELSEWHERE = [302, 303];

export function isRedirect(status: number): boolean {
  return MOVED.includes(status) || SEE_ELSEWHERE.includes(status);
}

export interface Redirect {
  readonly status: number;
  readonly method: string;
  readonly from: URL;
  readonly location: string;
  /** How many came before this one. */
  readonly count: number;
}

function objection({ status, method, from, count }: Redirect, to: URL): string | undefined {
  if (count >= MAX_REDIRECTS) return `after ${MAX_REDIRECTS} others`;
  if (method !== 'GET' && SEE_ELSEWHERE.includes(status)) return `which does not allow a second ${method}`;
  if (to.protocol !== 'https:' && to.protocol !== from.protocol) return 'which is not HTTPS';
  if (isLoopbackUrl(to) && !isLoopbackUrl(from)) return 'which is this machine';
  return undefined;
}

/** Where to send the request next, or why not to. */
export function follow(remote: Remote, redirect: Redirect): URL | HttpError {
  const { status, location, from } = redirect;
  const to = URL.parse(location, from.href);
  const reason = to ? objection(redirect, to) : 'which is not a URL';
  if (to && !reason) return to;
  const text = remote.say(`sent an HTTP ${status} redirect to ${to?.origin ?? 'a location'}, ${reason}`);
  return new HttpError(status, text, { outcome: MOVED.includes(status) ? 'not-sent' : 'unknown' });
}
