// Messages that Moorage writes itself. Requests and responses get a stand-in id, which their sender replaces.

import { type MoorageError, RPC_CODES, type RpcError, ServerError, ServerExitError } from '../errors.js';
import { type Bytes, encodeJson } from './bytes.js';
import { needsScan } from './envelope.js';
import { isModern, META, metaOf } from './era.js';
import type { JsonObject } from './json.js';
import { Message } from './message.js';
import { parseOutline } from './outline.js';
import { readMessage } from './read.js';
import { encodeWire } from './rope.js';
import { INVALID_PARAMS, METHOD_NOT_FOUND } from './rpc-codes.js';
import type { Span } from './scan.js';

const HEAD = '{"jsonrpc":"2.0","id":';
const ID: Span = { start: HEAD.length, end: HEAD.length + 1 };

export function request(method: string, params?: JsonObject): Message {
  const json = { jsonrpc: '2.0', id: 0, method, params };
  if (params && needsScan(params)) return readMessage(encodeJson(json), true, parseOutline);
  return new Message('request', method, encodeWire(json), ID, undefined, json);
}

/** Another request of the client that sent `model`: in its era, and with its capabilities. */
export function requestLike(model: Message, method: string, params: JsonObject = {}): Message {
  if (!isModern(model)) return request(method, params);
  const meta = metaOf(model);
  const keys = [META.version, META.capabilities, META.clientInfo];
  return request(method, { ...params, _meta: Object.fromEntries(keys.map((key) => [key, meta[key]])) });
}

export function notification(method: string, params?: JsonObject): Message {
  const json = { jsonrpc: '2.0', method, params };
  return new Message('notification', method, encodeJson(json), undefined, undefined, json);
}

export function rawResult(json: Bytes): Message {
  return new Message('result', '', `${HEAD}0,"result":${json}}` as Bytes, ID, undefined, undefined);
}

export function result(value: unknown): Message {
  return rawResult(encodeJson(value));
}

export const EMPTY_RESULT: Message = result({});

export function rpcError(error: RpcError): Message {
  return new Message(
    'error',
    '',
    `${HEAD}0,"error":${encodeJson(error)}}` as Bytes,
    ID,
    undefined,
    undefined,
  );
}

export function invalidParams(message: string): Message {
  return rpcError({ code: INVALID_PARAMS, message });
}

export function methodNotFound(method: string): Message {
  return rpcError({ code: METHOD_NOT_FOUND, message: `Method not found: ${method.slice(0, 200)}` });
}

/** A failure of Moorage's own, as clients see it. The code leads the text because models often see only that. */
export function failure(error: MoorageError): Message {
  if (error instanceof ServerError)
    return rpcError({ code: error.rpcCode, message: error.message, data: error.data });
  const { code, outcome } = error;
  const exit = error instanceof ServerExitError ? { exitCode: error.exitCode, signal: error.signal } : {};
  return rpcError({
    code: RPC_CODES[code],
    message: `${code}: ${error.message}`,
    data: { code, outcome, ...exit },
  });
}

export function cancellation(requestId: number, reason: string): Message {
  return notification('notifications/cancelled', { requestId, reason });
}

export function warning(data: string): Message {
  return notification('notifications/message', { level: 'warning', logger: 'moorage', data });
}

/** What a client is told of a gap. `when` ends the sentence. */
export function gapNotice(count: number, when: string): string {
  return `${count === 1 ? '1 event was' : `${count} events were`} dropped ${when}`;
}
