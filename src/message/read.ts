import { type RpcError, ServerError } from '../errors.js';
import { type Bytes, decodeJson, jsonArray } from './bytes.js';
import { type Envelope, readEnvelope } from './envelope.js';
import { type JsonObject, objectIn } from './json.js';
import { Message, type MessageKind } from './message.js';
import { progressTokenSpan } from './progress.js';
import { END_BYTES, type Rope } from './rope.js';
import { INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR } from './rpc-codes.js';
import { elementsAt, isArrayAt, isObjectAt, type Span, skipSpace, skipValue, TooDeepError } from './scan.js';

export const MAX_BATCH = 1000;

/** Input that is not a JSON-RPC message. Its text never quotes the payload. */
export class InvalidMessage extends Error {
  constructor(
    message: string,
    readonly rpcCode: number = INVALID_REQUEST,
  ) {
    super(message);
  }
}

function asInvalid(thrown: unknown): unknown {
  if (thrown instanceof TooDeepError) return new InvalidMessage(thrown.message);
  if (!(thrown instanceof SyntaxError)) return thrown;
  const position = /at position \d+/.exec(thrown.message);
  return new InvalidMessage(`Not valid JSON${position ? ` ${position[0]}` : ''}`, PARSE_ERROR);
}

function kindOf(json: JsonObject): MessageKind {
  if (json.jsonrpc !== '2.0') throw new InvalidMessage('A message needs "jsonrpc": "2.0"');
  const { id, method, params } = json;
  const hasId = typeof id === 'number' || typeof id === 'string';
  if (method === undefined) {
    if (json.error !== undefined && json.error !== null) return 'error';
    if (hasId && json.result !== undefined) return 'result';
    throw new InvalidMessage('A message needs a "method", or an "id" with a "result" or an "error"');
  }
  if (typeof method !== 'string') throw new InvalidMessage('"method" must be a string');
  if (params !== undefined && typeof params !== 'object')
    throw new InvalidMessage('"params" must be an object');
  if (id === undefined) return 'notification';
  if (!hasId) throw new InvalidMessage('"id" must be a string or a number');
  return 'request';
}

function tokenOf(kind: MessageKind, method: string, bytes: Bytes, envelope: Envelope): Span | undefined {
  if (kind !== 'request') return method === 'notifications/progress' ? envelope.progressToken : undefined;
  const span = envelope.requestToken;
  return span && !bytes.startsWith('null', span.start) ? span : undefined;
}

/** In valid JSON a raw line break is white space, so a space can stand in for it. */
function onOneLine(bytes: Bytes): Bytes {
  return bytes.includes('\n') || bytes.includes('\r') ? (bytes.replace(/[\r\n]/g, ' ') as Bytes) : bytes;
}

type Parse = (bytes: Bytes, envelope: Envelope) => unknown;

/** `strict` refuses a message that its receiver could read differently than Moorage does. */
export function readMessage(bytes: Bytes, strict = true, parse: Parse = decodeJson): Message {
  try {
    const start = skipSpace(bytes, 0);
    if (!isObjectAt(bytes, start)) {
      skipValue(bytes, start);
      decodeJson(bytes);
      throw new InvalidMessage('A message must be a JSON object');
    }
    // The scan comes first: it refuses deep nesting before the parser builds any of it.
    const envelope = readEnvelope(bytes, start);
    const json = parse(bytes, envelope) as JsonObject;
    if (strict && envelope.ambiguousKey !== undefined) {
      throw new InvalidMessage(`The key "${envelope.ambiguousKey}" is repeated or in the wrong case`);
    }
    const kind = kindOf(json);
    const method = (json.method as string | undefined) ?? '';
    return new Message(
      kind,
      method,
      onOneLine(bytes),
      envelope.id,
      tokenOf(kind, method, bytes, envelope),
      json,
    );
  } catch (thrown) {
    throw asInvalid(thrown);
  }
}

function readBatch(bytes: Bytes, start: number, strict: boolean): Message[] {
  try {
    const { elements } = elementsAt(bytes, start, MAX_BATCH);
    if (elements.length > MAX_BATCH)
      throw new InvalidMessage(`A batch may hold at most ${MAX_BATCH} messages`);
    const messages = elements.map((element) => readMessage(element, strict));
    // The elements are valid; only what lies between them is left to check.
    if (jsonArray(elements) !== bytes) decodeJson(bytes);
    if (messages.length === 0) throw new InvalidMessage('A batch must not be empty');
    return messages;
  } catch (thrown) {
    throw asInvalid(thrown);
  }
}

/** One message, or the messages of a batch. */
export function readMessages(bytes: Bytes, strict = true, parse?: Parse): Message | Message[] {
  const start = skipSpace(bytes, 0);
  return isArrayAt(bytes, start) ? readBatch(bytes, start, strict) : readMessage(bytes, strict, parse);
}

const ID_THEN_RESULT = /^(\{"jsonrpc": ?"2\.0", ?"id": ?)(\d+), ?"result": ?\{/;
const TRAILING_ID = /(,"jsonrpc":"2\.0","id":)(\d+)\}$|(,"id":)(\d+),"jsonrpc":"2\.0"\}$/;
const TRAILER_BYTES = 48;

/**
 * The id of a result laid out as the official SDKs write it, found from its two ends alone. The result must be
 * an object: some servers put `"result":null` before an error.
 */
function resultIdSpan(line: Bytes): Span | undefined {
  if (line.startsWith('{"result":{')) {
    const offset = Math.max(0, line.length - TRAILER_BYTES);
    const match = TRAILING_ID.exec(line.slice(offset));
    if (!match) return undefined;
    const start = offset + match.index + ((match[1] ?? match[3]) as string).length;
    return { start, end: start + ((match[2] ?? match[4]) as string).length };
  }
  const match = ID_THEN_RESULT.exec(line);
  if (!match || !line.endsWith('}}')) return undefined;
  const start = (match[1] as string).length;
  return { start, end: start + (match[2] as string).length };
}

/** Reads what a server sent. A result's payload is not looked at: checking it is its caller's job. */
export function readFromServer(bytes: Bytes, parse?: Parse): Message | Message[] {
  const id = resultIdSpan(bytes);
  if (id) return new Message('result', '', onOneLine(bytes), id, undefined, undefined);
  const token = progressTokenSpan(bytes);
  if (token) return new Message('notification', 'notifications/progress', bytes, undefined, token, undefined);
  return readMessages(bytes, false, parse);
}

/** A long line as a result, if its ends show that it is one and it can be passed on as it is. */
export function readLongResult(rope: Rope): Message | undefined {
  const { head, tail, length } = rope;
  const id = resultIdSpan((head + tail) as Bytes);
  if (!id || rope.includes('\r')) return undefined;
  const shift = id.start < head.length ? 0 : length - head.length - tail.length;
  return new Message(
    'result',
    '',
    rope,
    { start: id.start + shift, end: id.end + shift },
    undefined,
    undefined,
  );
}

const LEADING_RESPONSE_ID =
  /^\{(?:"jsonrpc": ?"2\.0", ?)?"id": ?(\d+), ?(?:"jsonrpc": ?"2\.0", ?)?"(?:result|error)"/;
const TRAILING_RESPONSE_ID = /, ?"id": ?(\d+)(?:, ?"jsonrpc": ?"2\.0")?\}\s*$/;

/** The id of a response of which only the two ends were kept, if they show it. */
export function responseIdFromEnds(head: Bytes, tail: Bytes): number | undefined {
  const isResponse = /^\{(?:"jsonrpc": ?"2\.0", ?)?"(?:result|error)"/.test(head);
  const match = isResponse ? TRAILING_RESPONSE_ID.exec(tail) : LEADING_RESPONSE_ID.exec(head);
  return match ? Number(match[1]) : undefined;
}

const BARE_RESPONSE_ID = /^\{"jsonrpc": ?"2\.0", ?"id": ?(\d+)\}$/;

/** The id that a line which is no valid message was meant to answer, if it shows that. */
export function idOfBrokenResponse(line: Bytes): number | undefined {
  const [head, tail] = [line.slice(0, END_BYTES) as Bytes, line.slice(-END_BYTES) as Bytes];
  if (!(head + tail).includes('"jsonrpc"')) return undefined;
  const bare = BARE_RESPONSE_ID.exec(head);
  return bare ? Number(bare[1]) : responseIdFromEnds(head, tail);
}

/** The error in an error response, made well-formed if its sender did not. */
export function rpcErrorOf(response: Message): RpcError {
  const { error } = response.json;
  const { code, message, data } = objectIn(error);
  return {
    code: typeof code === 'number' ? code : INTERNAL_ERROR,
    message: typeof message === 'string' ? message : JSON.stringify(error),
    data,
  };
}

/** The response, if it is a result. Throws a `ServerError` if it is an error. */
export function expectResult(response: Message): Message {
  if (response.kind === 'error') throw new ServerError(rpcErrorOf(response));
  return response;
}
