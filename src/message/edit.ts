// Changes to one part of a message that leave every other byte as it was.
import { type Bytes, decodeJson, jsonArray, NO_BYTES } from './bytes.js';
import { type JsonObject, objectIn } from './json.js';
import type { Message } from './message.js';
import { readFromServer } from './read.js';
import { elementsAt, locate, splice } from './scan.js';

/** The bytes of the value at `path`, or none. */
export function rawAt(message: Message, path: readonly string[]): Bytes {
  const span = locate(message.bytes, path);
  return span ? (message.bytes.slice(span.start, span.end) as Bytes) : NO_BYTES;
}

/** A list result with only the entries of `result[key]` that pass `keep`. */
export function filterList(response: Message, key: string, keep: (entry: JsonObject) => boolean): Message {
  const span = Array.isArray(response.result[key]) && locate(response.bytes, ['result', key]);
  if (!span) return response;
  const kept = elementsAt(response.bytes, span.start).elements.filter((entry) =>
    keep(objectIn(decodeJson(entry))),
  );
  return readFromServer(splice(response.bytes, span, jsonArray(kept))) as Message;
}
