// Changes to one part of a message that leave every other value's bytes as they were.
import { type Bytes, decodeJson, encodeJson, jsonArray, NO_BYTES } from './bytes.js';
import { readEnvelope } from './envelope.js';
import { type JsonObject, objectIn } from './json.js';
import { Message } from './message.js';
import { END_BYTES } from './rope.js';
import {
  eachMember,
  elementsAt,
  isArrayAt,
  isObjectAt,
  locate,
  type Span,
  skipSpace,
  skipValue,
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
  return changedMembers(json, skipSpace(json, 0), [], {}).members;
}

/** The members of the object at `start` once those at `path` are changed, and its end. It passes over each byte once. */
function changedMembers(
  json: Bytes,
  start: number,
  path: readonly string[],
  changes: Changes,
): { members: Map<string, Bytes>; end: number } {
  const members = new Map<string, Bytes>();
  const [inner] = path;
  const visit = (key: string, at: number): number => {
    const changed = key === inner ? changedMembers(json, at, path.slice(1), changes) : undefined;
    const end = changed?.end ?? skipValue(json, at);
    members.set(key, changed ? jsonObject(changed.members) : (json.slice(at, end) as Bytes));
    return end;
  };
  const end = isObjectAt(json, start) ? eachMember(json, start, visit) : skipValue(json, start);
  if (inner === undefined) for (const name in changes) members.set(name, changes[name] ?? NO_BYTES);
  else if (!members.has(inner)) members.set(inner, setMembers(NO_BYTES, path.slice(1), changes));
  return { members, end };
}

interface List {
  readonly key: string;
  readonly span: Span;
  readonly entries: readonly Bytes[];
}

/** The catalog gives every client the same message, which is split only once. */
const lists = new WeakMap<Message, List>();

function listIn(response: Message, key: string): List | undefined {
  const known = lists.get(response);
  if (known?.key === key) return known;
  let entries: Bytes[] | undefined;
  const span = locate(response.bytes, ['result', key], (json, start) => {
    const array = isArrayAt(json, start) ? elementsAt(json, start) : undefined;
    entries = array?.elements;
    return array?.end ?? skipValue(json, start);
  });
  if (!span || !entries) return undefined;
  const list = { key, span, entries };
  lists.set(response, list);
  return list;
}

/** The entries of the list under `result[key]`, as bytes, if that is a list. */
export function entriesOf(response: Message, key: string): Bytes[] | undefined {
  return listIn(response, key)?.entries.slice();
}

const PLAIN_KEY = /^[\w./-]*$/;

export function jsonObject(members: Iterable<readonly [string, Bytes | undefined]>): Bytes {
  let text = '';
  for (const [key, value] of members)
    if (value) text += `${text ? ',' : ''}${PLAIN_KEY.test(key) ? `"${key}"` : encodeJson(key)}:${value}`;
  return `{${text}}` as Bytes;
}

/** Changes members of the object at `path`, which is made if it is missing or is not an object. */
export function setMembers(json: Bytes, path: readonly string[], changes: Changes): Bytes {
  return jsonObject(changedMembers(json, skipSpace(json, 0), path, changes).members);
}

/** Where the id lies in `jsonObject(members)`. */
function idSpanIn(members: ReadonlyMap<string, Bytes>): Span | undefined {
  const id = members.get('id');
  if (!id) return undefined;
  const end = jsonObject([...members].slice(0, [...members.keys()].indexOf('id') + 1)).length - 1;
  return { start: end - id.length, end };
}

function edited(message: Message, path: readonly string[], changes: Changes, params?: JsonObject): Message {
  const { kind, method } = message;
  const { members } = changedMembers(message.bytes, skipSpace(message.bytes, 0), path, changes);
  const bytes = jsonObject(members);
  // Only a token takes a second scan to find.
  const envelope = message.token ? readEnvelope(bytes, 0) : undefined;
  const token = kind === 'request' ? envelope?.requestToken : envelope?.progressToken;
  return new Message(kind, method, bytes, idSpanIn(members), token, undefined, params);
}

function patched(parsed: unknown, [key, ...rest]: readonly string[], changes: Changes): JsonObject {
  const copy = { ...objectIn(parsed) };
  if (key !== undefined) return { ...copy, [key]: patched(copy[key], rest, changes) };
  for (const [name, value] of Object.entries(changes)) copy[name] = value && decodeJson(value);
  return copy;
}

/** A request or notification with changes at `path` within its params. The payload is not parsed again. */
export function withParams(message: Message, path: readonly string[], changes: Changes): Message {
  return edited(message, ['params', ...path], changes, patched(message.params, path, changes));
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
    return request.replace({ start: end, end }, comma + member, { _meta: meta, ...params });
  };
}

export function withResult(response: Message, path: readonly string[], changes: Changes): Message {
  return edited(response, ['result', ...path], changes);
}

const RESULT_OPENING = /^\{(?:"jsonrpc": ?"2\.0", ?"id": ?\d+, ?)?"result": ?\{(?=")/;

/** Gives a function that sets members of a result. Most results lack them, and take a single splice at their start. */
export function resultStamp(members: Readonly<Record<string, Bytes>>): (response: Message) => Message {
  const keys = Object.keys(members);
  const inserted = `${jsonObject(Object.entries(members)).slice(1, -1)},`;
  return (response) => {
    const { wire } = response;
    const start = RESULT_OPENING.exec(wire.slice(0, END_BYTES))?.[0].length;
    if (!start || keys.some((key) => wire.includes(key))) return withResult(response, [], members);
    return response.replace({ start, end: start }, inserted);
  };
}

export function withErrorCode(response: Message, code: number): Message {
  return edited(response, ['error'], { code: encodeJson(code) });
}

export function withErrorData(response: Message, changes: Changes): Message {
  return edited(response, ['error', 'data'], changes);
}

/** A list result with each entry of `result[key]` passed through `change`, which drops it by giving nothing. */
export function mapList(
  response: Message,
  key: string,
  change: (entry: Bytes, parsed: Readonly<JsonObject>) => Bytes | undefined,
): Message {
  const parsed = response.result[key];
  const list = Array.isArray(parsed) && listIn(response, key);
  if (!list) return response;
  const entries = list.entries.map((entry, index) => change(entry, objectIn(parsed[index])));
  return response.replace(list.span, jsonArray(entries.filter((entry) => entry !== undefined)));
}

/** A list result with only the entries of `result[key]` that pass `keep`. */
export function filterList(response: Message, key: string, keep: (entry: JsonObject) => boolean): Message {
  return mapList(response, key, (entry, parsed) => (keep(parsed) ? entry : undefined));
}
