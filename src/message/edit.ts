// Changes to one part of a message that leave every other value's bytes as they were.
import { type Bytes, decodeJson, encodeJson, jsonArray, NO_BYTES } from './bytes.js';
import { readEnvelope } from './envelope.js';
import { type JsonObject, objectIn } from './json.js';
import { Message } from './message.js';
import {
  eachMember,
  elementsAt,
  isArrayAt,
  isObjectAt,
  locate,
  skipSpace,
  skipValue,
  splice,
} from './scan.js';

/** New values as JSON, by key. `undefined` removes the key. */
export type Changes = Readonly<Record<string, Bytes | undefined>>;

/** The bytes of the value at `path`, or none. */
export function valueAt(json: Bytes, path: readonly string[]): Bytes {
  const span = locate(json, path);
  return span ? (json.slice(span.start, span.end) as Bytes) : NO_BYTES;
}

export function rawAt(message: Message, path: readonly string[]): Bytes {
  return valueAt(message.bytes, path);
}

/** The members of an object, as bytes. Anything else has none. */
export function membersOf(json: Bytes): Map<string, Bytes> {
  const members = new Map<string, Bytes>();
  const start = skipSpace(json, 0);
  if (!isObjectAt(json, start)) return members;
  eachMember(json, start, (key, at) => {
    const end = skipValue(json, at);
    members.set(key, json.slice(at, end) as Bytes);
    return end;
  });
  return members;
}

/** The entries of the list under `result[key]`, as bytes, if that is a list. */
export function entriesOf(response: Message, key: string): Bytes[] | undefined {
  const list = rawAt(response, ['result', key]);
  return isArrayAt(list, 0) ? elementsAt(list, 0).elements : undefined;
}

export function jsonObject(members: Iterable<readonly [string, Bytes | undefined]>): Bytes {
  let text = '';
  for (const [key, value] of members) if (value) text += `${text ? ',' : ''}${encodeJson(key)}:${value}`;
  return `{${text}}` as Bytes;
}

/** Changes members of the object at `path`, which is made if it is missing or is not an object. */
export function setMembers(json: Bytes, path: readonly string[], changes: Changes): Bytes {
  const members: Map<string, Bytes | undefined> = membersOf(json);
  const [key, ...rest] = path;
  if (key === undefined) for (const name in changes) members.set(name, changes[name]);
  else members.set(key, setMembers(members.get(key) ?? NO_BYTES, rest, changes));
  return jsonObject(members);
}

/** `original` with other bytes, in which its id and token are found again. */
function reread(original: Message, bytes: Bytes, params?: JsonObject): Message {
  const { kind, method } = original;
  const { id, requestToken, progressToken } = readEnvelope(bytes, skipSpace(bytes, 0));
  const token = kind === 'request' ? requestToken : progressToken;
  return new Message(kind, method, bytes, id, original.token ? token : undefined, undefined, params);
}

function patched(parsed: unknown, [key, ...rest]: readonly string[], changes: Changes): JsonObject {
  const copy = { ...objectIn(parsed) };
  if (key !== undefined) return { ...copy, [key]: patched(copy[key], rest, changes) };
  for (const [name, value] of Object.entries(changes)) copy[name] = value && decodeJson(value);
  return copy;
}

/** A request or notification with changes at `path` within its params. The payload is not parsed again. */
export function withParams(message: Message, path: readonly string[], changes: Changes): Message {
  const bytes = setMembers(message.bytes, ['params', ...path], changes);
  return reread(message, bytes, patched(message.params, path, changes));
}

/** Gives a function that adds `meta` to a request's `_meta`. Most requests have none, and take a single splice. */
export function metaStamp(meta: Readonly<JsonObject>): (request: Message) => Message {
  const changes = Object.fromEntries(Object.entries(meta).map(([key, value]) => [key, encodeJson(value)]));
  const member = `"_meta":${encodeJson(meta)}`;
  return (request) => {
    const { bytes, params } = request;
    const span = !('_meta' in params) && locate(bytes, ['params']);
    if (!span || !isObjectAt(bytes, span.start)) return withParams(request, ['_meta'], changes);
    const end = span.end - 1;
    const comma = skipSpace(bytes, span.start + 1) === end ? '' : ',';
    return reread(request, splice(bytes, { start: end, end }, comma + member), { _meta: meta, ...params });
  };
}

export function withResult(response: Message, path: readonly string[], changes: Changes): Message {
  return reread(response, setMembers(response.bytes, ['result', ...path], changes));
}

export function withErrorCode(response: Message, code: number): Message {
  return reread(response, setMembers(response.bytes, ['error'], { code: encodeJson(code) }));
}

/** A list result with each entry of `result[key]` passed through `change`, which drops it by giving nothing. */
export function mapList(
  response: Message,
  key: string,
  change: (entry: Bytes) => Bytes | undefined,
): Message {
  const span = Array.isArray(response.result[key]) && locate(response.bytes, ['result', key]);
  if (!span) return response;
  const entries = elementsAt(response.bytes, span.start).elements.flatMap((entry) => change(entry) ?? []);
  return reread(response, splice(response.bytes, span, jsonArray(entries)));
}

/** A list result with only the entries of `result[key]` that pass `keep`. */
export function filterList(response: Message, key: string, keep: (entry: JsonObject) => boolean): Message {
  return mapList(response, key, (entry) => (keep(objectIn(decodeJson(entry))) ? entry : undefined));
}
