// The HTTP headers in which the modern era mirrors parts of a message, for sender and receiver alike.

import { isUtf8 } from 'node:buffer';
import type { IncomingHttpHeaders } from 'node:http';
import { META, metaOf } from './era.js';
import { objectIn } from './json.js';
import type { Message } from './message.js';
import type { ParamHeader } from './param-headers.js';
import { repeatsKey } from './scan.js';

/** The member of `params` that `Mcp-Name` mirrors. */
const NAME_KEYS = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
]);

const PREFIX = '=?base64?';
const SUFFIX = '?=';
const PLAIN = /^[!-~](?:[ -~]*[!-~])?$/;
const ALLOWED = /^[\t -~]*$/;
const DECIMAL = /^-?\d+(?:\.\d+)?$/;

function isWrapped(value: string): boolean {
  return value.startsWith(PREFIX) && value.endsWith(SUFFIX);
}

function encode(value: string): string {
  return PLAIN.test(value) && !isWrapped(value)
    ? value
    : PREFIX + Buffer.from(value).toString('base64') + SUFFIX;
}

/** Undefined for a value that no sender may write. */
function decode(value: string): string | undefined {
  if (!isWrapped(value)) return ALLOWED.test(value) ? value : undefined;
  const base64 = value.slice(PREFIX.length, -SUFFIX.length);
  const bytes = Buffer.from(base64, 'base64');
  return bytes.toString('base64') === base64 && isUtf8(bytes) ? bytes.toString() : undefined;
}

/** Undefined for a value that has no header form. A number past 2^53 has lost its digits. */
function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  const isExact = typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return isExact || typeof value === 'boolean' ? `${value}` : undefined;
}

function argumentAt(message: Message, path: readonly string[]): unknown {
  let value = message.params.arguments;
  for (const key of path) value = objectIn(value)[key];
  return value;
}

function add(headers: string[], name: string, value: unknown): void {
  const text = textOf(value);
  if (text !== undefined) headers.push(name, encode(text));
}

/** Names and values, alternating. `params` are those of the tool that `message` calls. */
export function headersFor(message: Message, params: readonly ParamHeader[]): string[] {
  const headers: string[] = [];
  add(headers, 'MCP-Protocol-Version', metaOf(message)[META.version]);
  add(headers, 'Mcp-Method', message.method);
  const nameKey = NAME_KEYS.get(message.method);
  if (nameKey) add(headers, 'Mcp-Name', message.params[nameKey]);
  for (const { name, path } of params) add(headers, name, argumentAt(message, path));
  return headers;
}

/** The text never quotes a value: arguments can be secrets. */
function mismatch(name: string, header: unknown, value: unknown, mayBeWrapped: boolean): string | undefined {
  const expected = textOf(value);
  if (header === undefined) {
    return expected === undefined ? undefined : `Header mismatch: the ${name} header is missing`;
  }
  const actual = mayBeWrapped ? decode(`${header}`) : `${header}`;
  if (actual === undefined) return `Header mismatch: the ${name} header is not validly encoded`;
  if (actual === expected) return undefined;
  if (expected !== undefined && DECIMAL.test(actual) && Number(actual) === value) return undefined;
  return `Header mismatch: the ${name} header does not match the body`;
}

/** Why the version, method and name headers of a modern request contradict its body, if they do. */
export function standardMismatch(headers: IncomingHttpHeaders, message: Message): string | undefined {
  const nameKey = NAME_KEYS.get(message.method);
  return (
    mismatch('MCP-Protocol-Version', headers['mcp-protocol-version'], metaOf(message)[META.version], false) ??
    mismatch('Mcp-Method', headers['mcp-method'], message.method, false) ??
    (nameKey && mismatch('Mcp-Name', headers['mcp-name'], message.params[nameKey], true))
  );
}

/** Why the `Mcp-Param-*` headers of a tool call contradict its arguments, if they do. */
export function paramMismatch(
  headers: IncomingHttpHeaders,
  message: Message,
  params: readonly ParamHeader[],
): string | undefined {
  for (const { name, path } of params) {
    // Parsers disagree on which of two values counts, so the server might not read the one that was checked.
    if (repeatsKey(message.bytes, ['params', 'arguments', ...path])) {
      return `Header mismatch: the argument that ${name} mirrors is given twice`;
    }
    const problem = mismatch(name, headers[name.toLowerCase()], argumentAt(message, path), true);
    if (problem) return problem;
  }
  return undefined;
}
