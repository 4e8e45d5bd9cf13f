import type { Bytes } from '../message/bytes.js';
import { elementsAt } from '../message/scan.js';

/**
 * A place in a stream. It names the requests still unanswered there, so a client that resumes after its
 * responses are gone can be given an error for each, with no record kept of finished streams.
 */
export interface Position {
  readonly stream: number;
  readonly seq: number;
  readonly owed: readonly Bytes[];
}

/** The place before the main stream's first event. */
export const FIRST_EVENT_ID = '0.0';

/** Where a session's streams go on from. */
export interface Bookmark {
  /** Stream names and the main stream's numbers below this were given out by an earlier gateway. */
  readonly floor: number;
  readonly nextName: number;
  readonly main: MainPlace | undefined;
}

export interface MainPlace {
  readonly seq: number;
  readonly cursor: string;
  readonly missed: number;
}

const IDS_PER_GENERATION = 1e9;
const FRESH: Bookmark = { floor: 0, nextName: 1, main: undefined };

export function firstBookmark(generation: number): Bookmark {
  if (generation === 0) return FRESH;
  const floor = generation * IDS_PER_GENERATION;
  return { floor, nextName: floor + 1, main: { seq: floor, cursor: `0.${floor}`, missed: 0 } };
}

/** An event id comes back in a header, so the list in it stays short. */
const MAX_OWED_BYTES = 1024;

export function formatEventId({ stream, seq, owed }: Position): string {
  const list = owed.join(',');
  if (list === '' || list.length > MAX_OWED_BYTES) return `${stream}.${seq}`;
  return `${stream}.${seq}.${Buffer.from(list, 'latin1').toString('base64url')}`;
}

export function parseEventId(eventId: string): Position | undefined {
  const match = /^(\d{1,15})\.(\d{1,15})(?:\.([\w-]{1,2048}))?$/.exec(eventId);
  if (!match) return undefined;
  const list = `[${Buffer.from(match[3] ?? '', 'base64url').toString('latin1')}]` as Bytes;
  try {
    const ids: unknown[] = JSON.parse(list);
    if (!ids.every((id) => typeof id === 'string' || typeof id === 'number')) return undefined;
  } catch {
    return undefined;
  }
  return { stream: Number(match[1]), seq: Number(match[2]), owed: elementsAt(list, 0).elements };
}
