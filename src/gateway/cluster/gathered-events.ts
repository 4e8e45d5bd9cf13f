import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { bytesOf } from '../../message/bytes.js';
import type { Visitor } from '../visit.js';
import { refuseForNow } from './courier.js';
import { endToEnd, headersFor, whenGone } from './forward.js';
import type { Peer } from './peer.js';

/** Whole events only, so that those of several streams can be interleaved. */
async function* eventsOf(body: Readable): AsyncGenerator<string> {
  let partial = '';
  let last = '';
  for await (const chunk of body) {
    const text = bytesOf(chunk);
    const found = (last + text).lastIndexOf('\n\n');
    const end = found < 0 ? 0 : found + 2 - last.length;
    last = text.slice(-1);
    if (end > 0) yield partial + text.slice(0, end);
    partial = (end > 0 ? '' : partial) + text.slice(end);
  }
}

/**
 * Answers a page's one stream with a stream from each replica that has some of its sessions. `places` has the
 * entries of each one's query. If one breaks, the whole ends, and the page asks again from its cursors.
 */
export async function gatherEvents(
  { req, res }: Pick<Visitor, 'req' | 'res'>,
  places: ReadonlyMap<Peer, readonly string[]>,
  stopper: AbortController,
): Promise<void> {
  const { signal } = stopper;
  const unwatch = whenGone({ req, res }, () => stopper.abort());
  const relay = async (peer: Peer, own: readonly string[]): Promise<void> => {
    const { statusCode, headers, body } = await peer.poolFor(true).request({
      method: 'GET',
      path: `/api/mcp/events?${new URLSearchParams({ sessions: own.join(',') })}`,
      headers: headersFor(req, peer, 'owner'),
      signal,
    });
    // The loop below reports an error, if it is still reading.
    body.on('error', () => {});
    if (statusCode !== 200) throw new Error(`Status ${statusCode}`);
    for await (const events of eventsOf(body)) {
      signal.throwIfAborted();
      if (!res.headersSent) res.writeHead(200, endToEnd(headers));
      if (!res.write(events, 'latin1')) await once(res, 'drain', { signal });
    }
  };
  res.setMaxListeners(0);
  await Promise.all([...places].map(([peer, own]) => relay(peer, own))).catch(() => stopper.abort());
  unwatch();
  if (res.headersSent) res.end();
  else refuseForNow(res, 'a replica that has one of these sessions cannot be reached');
}
