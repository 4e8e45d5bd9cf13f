import { MoorageError } from '../../errors.js';
import { type Bytes, decodeJson } from '../../message/bytes.js';
import type { JsonObject } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { InvalidMessage, readMessage } from '../../message/read.js';
import { PARSE_ERROR } from '../../message/rpc-codes.js';
import { isObjectAt, locate, skipSpace, skipValue, splice } from '../../message/scan.js';

const MAX_KEY_LENGTH = 64;

function asJson<T>(read: () => T): T {
  try {
    return read();
  } catch {
    throw new InvalidMessage('The body is not valid JSON, or is nested too deeply', PARSE_ERROR);
  }
}

export function fieldsIn(body: Bytes): JsonObject {
  const start = skipSpace(body, 0);
  if (!isObjectAt(body, start)) throw new InvalidMessage('The body must be a JSON object');
  // The scan refuses deep nesting before the parser builds any of it.
  return asJson(() => skipValue(body, start) && decodeJson(body)) as JsonObject;
}

export function textIn(fields: JsonObject, key: string): string {
  const value = fields[key];
  if (typeof value === 'string') return value;
  throw new MoorageError('INVALID_ARGUMENT', `The body needs "${key}", a string`);
}

/** The body of a send. Its message is cut out as bytes, so that it passes unchanged. */
export function deliveryIn(body: Bytes): { sessionId: string; key: string | undefined; message: Message } {
  const span = asJson(() => locate(body, ['message']));
  const fields = fieldsIn(span ? splice(body, span, '0') : body);
  const sessionId = textIn(fields, 'sessionId');
  const key = fields.key === undefined ? undefined : textIn(fields, 'key');
  if (key && key.length > MAX_KEY_LENGTH)
    throw new MoorageError('INVALID_ARGUMENT', `"key" may have at most ${MAX_KEY_LENGTH} characters`);
  if (!span) throw new MoorageError('INVALID_ARGUMENT', 'The body needs "message", a JSON-RPC message');
  return { sessionId, key, message: readMessage(body.slice(span.start, span.end) as Bytes) };
}
