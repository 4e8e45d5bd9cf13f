import type { Message } from '../message/message.js';

/**
 * One server's latest page of each list that Moorage rewrites. Lists are long and seldom change, so one that equals
 * the last, byte for byte, is not parsed or split again. The server is still asked each time.
 */
export class LatestPages {
  private readonly pages = new Map<string, Message>();

  /** The last page seen at `place`, with what has been worked out about it, if `response` says the same. */
  recognize(place: string, response: Message): Message {
    const page = response.withId(0);
    const last = this.pages.get(place);
    if (last?.bytes === page.bytes) return last;
    this.pages.set(place, page);
    return page;
  }
}
