import { requestLike } from '../../message/build.js';
import { type Bytes, encodeJson, jsonArray } from '../../message/bytes.js';
import { entriesOf, withResult } from '../../message/edit.js';
import { LISTS } from '../../message/era.js';
import { canonicalJson, type JsonObject } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { allPages } from '../../message/pages.js';
import { rpcErrorOf } from '../../message/read.js';
import { METHOD_NOT_FOUND } from '../../message/rpc-codes.js';

/** The most that one list may hold. A larger one is left to the server. */
const MAX_LIST_BYTES = 2 * 1024 * 1024;

/** What a fresh process of one server says to one kind of client. */
export interface Entry {
  /** On the wall clock, since it outlives this process. */
  readonly filledAt: number;
  /** The state of the program files that the server's command line names. */
  readonly stamp: string;
  /** The client is modern, and the server is not. There are no answers then. */
  readonly lacksModern: boolean;
  /** Responses by method, each list as one page. A method that is missing goes to the server. */
  readonly answers: ReadonlyMap<string, Message>;
}

export interface Listing {
  readonly response: Message;
  readonly isOnePage: boolean;
}

/**
 * A whole list as one page, since a cursor means something only to the process that made it. Undefined if
 * the list fails or is too large. That the server has no such list is an answer like any other.
 */
export async function readList(
  ask: (request: Message) => Promise<Message>,
  model: Message,
  method: string,
): Promise<Listing | undefined> {
  const key = LISTS.get(method)?.key as string;
  const pageAt = (params: JsonObject): Promise<Message> => ask(requestLike(model, method, params));
  try {
    const first = await pageAt({});
    if (first.kind === 'error')
      return rpcErrorOf(first).code === METHOD_NOT_FOUND ? { response: first, isOnePage: true } : undefined;
    let isOnePage = true;
    let bytes = 0;
    const entries = await allPages(key, async (params) => {
      isOnePage = params.cursor === undefined;
      const page = isOnePage ? first : await pageAt(params);
      bytes += page.bytes.length;
      if (bytes > MAX_LIST_BYTES || !Array.isArray(page.result[key])) return {};
      return { [key]: entriesOf(page, key), nextCursor: page.result.nextCursor };
    });
    const joined = { [key]: jsonArray(entries as Bytes[]), nextCursor: undefined };
    return { response: isOnePage ? first : withResult(first, [], joined), isOnePage };
  } catch {
    return undefined;
  }
}

/** Servers that list from a hash table give another order each time. */
function gistOf(method: string, response: Message): string {
  if (response.kind === 'error') return 'error';
  const list = LISTS.get(method);
  return list ? jsonArray(entriesOf(response, list.key)?.sort() ?? []) : canonicalJson(response.result);
}

export function saysTheSame(method: string, a: Message | undefined, b: Message | undefined): boolean {
  return a && b ? gistOf(method, a) === gistOf(method, b) : a === b;
}

/** The entry's answer, with the time that it has been kept taken off its cache hint. */
export function answerFrom({ answers, filledAt }: Entry, method: string): Message | undefined {
  const response = answers.get(method);
  const ttlMs = response?.result.ttlMs;
  if (!response || typeof ttlMs !== 'number' || ttlMs <= 0) return response;
  return withResult(response, [], { ttlMs: encodeJson(Math.max(0, ttlMs - (Date.now() - filledAt))) });
}
