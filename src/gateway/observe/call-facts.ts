import { copyOf } from '../../copy.js';
// What metrics, spans and audit lines say of a call. None of it is payload, and all of it is bounded.

import type { CallEvent, ObservedResponse } from '../../events.js';
import type { Bytes } from '../../message/bytes.js';
import { valueAt } from '../../message/edit.js';
import { LISTS, metaOf } from '../../message/era.js';

export const OUTCOMES = ['ok', 'tool_error', 'error', 'failed', 'cancelled'] as const;
export type Outcome = (typeof OUTCOMES)[number];

const MAX_TEXT_LENGTH = 200;
/** How much of each end of a result is searched for `isError`. It stands before or after the content. */
const END_BYTES = 4096;
const IS_ERROR = /"isError"\s*:\s*true/;

/** The requests that the specification defines. Clients may invent any number of others. */
export const KNOWN_METHODS: ReadonlySet<string> = new Set([
  ...LISTS.keys(),
  'initialize',
  'server/discover',
  'ping',
  'tools/call',
  'prompts/get',
  'resources/read',
  'resources/subscribe',
  'resources/unsubscribe',
  'subscriptions/listen',
  'completion/complete',
  'logging/setLevel',
  'tasks/get',
  'tasks/list',
  'tasks/result',
  'tasks/update',
  'tasks/cancel',
]);

export function clipped(text: string, length: number = MAX_TEXT_LENGTH): string {
  return text.length > length ? `${copyOf(text.slice(0, length))}…` : text;
}

/** A response is not checked on its way in, so it may be broken anywhere. */
function peek(bytes: string, path: readonly string[]): string {
  try {
    return valueAt(bytes as Bytes, path);
  } catch {
    return '';
  }
}

function isToolError(response: ObservedResponse): boolean {
  const { wire } = response;
  const { length } = wire;
  const mayBe =
    length <= 2 * END_BYTES
      ? IS_ERROR.test(response.bytes)
      : IS_ERROR.test(wire.slice(length - END_BYTES, length)) || IS_ERROR.test(wire.slice(0, END_BYTES));
  return mayBe && peek(response.bytes, ['result', 'isError']) === 'true';
}

export function outcomeOf({ outcome, request, response }: CallEvent): Outcome {
  const isToolResult = outcome === 'ok' && request.method === 'tools/call';
  return isToolResult && response && isToolError(response) ? 'tool_error' : outcome;
}

/** The JSON-RPC code of an error response. */
export function rpcCodeOf({ outcome, response }: CallEvent): string | undefined {
  const code = outcome === 'error' && response ? peek(response.bytes, ['error', 'code']) : '';
  return /^-?\d{1,10}$/.test(code) ? code : undefined;
}

/** The tool or the prompt. */
export function nameOf({ request: { method, params } }: Pick<CallEvent, 'request'>): string | undefined {
  const isNamed = method === 'tools/call' || method === 'prompts/get';
  return isNamed && typeof params.name === 'string' ? clipped(params.name) : undefined;
}

/** The resource, without the parts that may hold a secret or content: user, password, query, fragment and data. */
export function uriOf({ request: { method, params } }: Pick<CallEvent, 'request'>): string | undefined {
  if (!method.startsWith('resources/') || typeof params.uri !== 'string') return undefined;
  const start = /^[a-z][\w+.-]{0,63}:(?:\/\/)?/i.exec(params.uri)?.[0] ?? '';
  if (start.toLowerCase() === 'data:') return start;
  const rest = params.uri.slice(start.length);
  const authority = start.endsWith('//') ? (rest.split('/', 1)[0] as string) : '';
  const hasUser = authority.includes('@') && !/^[^:]*[?#]/.test(authority);
  return clipped(start + rest.slice(hasUser ? authority.lastIndexOf('@') + 1 : 0).split(/[?#]/, 1)[0]);
}

/** A text value of the request's `_meta`, if it is of a sane length. */
export function metaText({ request }: CallEvent, key: string): string | undefined {
  const value = metaOf(request)[key];
  return typeof value === 'string' && value.length <= 1024 ? value : undefined;
}
