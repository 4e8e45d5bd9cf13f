import { type Bytes, decodeJson } from './bytes.js';
import type { Envelope } from './envelope.js';
import { isObject, type JsonObject } from './json.js';
import { splice } from './scan.js';

/** Arguments below this are parsed sooner than they are cut out. */
const LARGE_BYTES = 4096;

/**
 * Parses a message, but leaves large arguments until they are read. That does not check them, so it is only for
 * bytes that are known to be JSON, or that someone else will check.
 */
export function parseOutline(bytes: Bytes, { arguments: span }: Envelope): unknown {
  if (!span || span.end - span.start < LARGE_BYTES) return decodeJson(bytes);
  const json = decodeJson(splice(bytes, span, '0')) as JsonObject;
  let parsed: unknown;
  const get = (): unknown => {
    parsed ??= decodeJson(bytes.slice(span.start, span.end) as Bytes);
    return parsed;
  };
  if (isObject(json.params)) Object.defineProperty(json.params, 'arguments', { get, enumerable: true });
  return json;
}
