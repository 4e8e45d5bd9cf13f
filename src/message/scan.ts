// Finds where values lie in JSON without building them. On input that is not JSON the positions are
// meaningless, but every function still ends in linear time.
import { type Bytes, decodeJson } from './bytes.js';

export const MAX_DEPTH = 1000;

export class TooDeepError extends Error {
  constructor() {
    super(`JSON nests deeper than ${MAX_DEPTH} levels`);
  }
}

export interface Span {
  readonly start: number;
  readonly end: number;
}

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

export function skipSpace(json: Bytes, from: number): number {
  let at = from;
  while (at < json.length && json.charCodeAt(at) <= SPACE) at++;
  return at;
}

export function isObjectAt(json: Bytes, at: number): boolean {
  return json.charCodeAt(at) === OPEN_OBJECT;
}

export function isArrayAt(json: Bytes, at: number): boolean {
  return json.charCodeAt(at) === OPEN_ARRAY;
}

/** A stretch of a string, up to its closing quote at most. The count bounds the pattern's stack. */
const STRETCH = /[^"\\]*(?:\\.[^"\\]*){0,512}/sy;
/** Where escaped quotes lie closer than this, the pattern is faster than a search for each. */
const DENSE_BYTES = 32;

function skipString(json: Bytes, openingQuote: number): number {
  for (let from = openingQuote + 1; ; ) {
    const quote = json.indexOf('"', from);
    if (quote < 0) return json.length;
    let before = quote - 1;
    while (json.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote + 1;
    from = quote - from < DENSE_BYTES ? skipStretch(json, quote + 1) : quote + 1;
  }
}

function skipStretch(json: Bytes, from: number): number {
  STRETCH.lastIndex = from;
  STRETCH.test(json);
  return STRETCH.lastIndex;
}

function skipContainer(json: Bytes, start: number): number {
  let depth = 0;
  let at = start;
  while (at < json.length) {
    const char = json.charCodeAt(at);
    if (char === QUOTE) {
      at = skipString(json, at);
      continue;
    }
    at++;
    if (char === OPEN_OBJECT || char === OPEN_ARRAY) {
      if (++depth > MAX_DEPTH) throw new TooDeepError();
    } else if ((char === CLOSE_OBJECT || char === CLOSE_ARRAY) && --depth === 0) {
      break;
    }
  }
  return at;
}

/** The position just past the value that begins at `start`. */
export function skipValue(json: Bytes, start: number): number {
  const first = json.charCodeAt(start);
  if (first === QUOTE) return skipString(json, start);
  if (first === OPEN_OBJECT || first === OPEN_ARRAY) return skipContainer(json, start);
  let at = start + 1;
  for (; at < json.length; at++) {
    const char = json.charCodeAt(at);
    if (char <= SPACE || char === COMMA || char === CLOSE_OBJECT || char === CLOSE_ARRAY) break;
  }
  return at;
}

const NEEDS_DECODING = /[\\\x80-\xff]/;

/**
 * Visits the members of the object at `start`, and returns the position just past it.
 * `visit` gets the decoded key and where its value starts, and returns where that value ends.
 */
export function eachMember(json: Bytes, start: number, visit: (key: string, at: number) => number): number {
  let at = skipSpace(json, start + 1);
  while (json.charCodeAt(at) === QUOTE) {
    const keyEnd = skipString(json, at);
    const raw = json.slice(at + 1, keyEnd - 1);
    const key = NEEDS_DECODING.test(raw) ? (decodeJson(`"${raw}"` as Bytes) as string) : raw;
    at = skipSpace(json, visit(key, skipSpace(json, skipSpace(json, keyEnd) + 1)));
    if (json.charCodeAt(at) !== COMMA) break;
    at = skipSpace(json, at + 1);
  }
  return at + 1;
}

/** The elements of the array at `start`, and the position just past it. Stops once it has more than `limit`. */
export function elementsAt(json: Bytes, start: number, limit = Infinity): { elements: Bytes[]; end: number } {
  const elements: Bytes[] = [];
  let at = skipSpace(json, start + 1);
  let more = json.charCodeAt(at) !== CLOSE_ARRAY;
  while (more && at < json.length && elements.length <= limit) {
    const end = skipValue(json, at);
    elements.push(json.slice(at, end) as Bytes);
    at = skipSpace(json, end);
    more = json.charCodeAt(at) === COMMA;
    if (more) at = skipSpace(json, at + 1);
  }
  return { elements, end: at + 1 };
}

/**
 * Where the value at a path of keys lies, in one pass. Of duplicate keys the last counts, as in `JSON.parse`.
 * `pass` takes the place of `skipValue` for each candidate, for a caller that would scan it next.
 */
export function locate(json: Bytes, path: readonly string[], pass = skipValue): Span | undefined {
  let span: Span | undefined;
  const descend = (start: number, depth: number): number => {
    span = depth === path.length ? { start, end: pass(json, start) } : undefined;
    if (span) return span.end;
    if (!isObjectAt(json, start)) return skipValue(json, start);
    return eachMember(json, start, (key, at) =>
      key === path[depth] ? descend(at, depth + 1) : skipValue(json, at),
    );
  };
  descend(skipSpace(json, 0), 0);
  return span;
}

/** Whether any key of `path` occurs twice at its level. */
export function repeatsKey(json: Bytes, path: readonly string[]): boolean {
  let start = skipSpace(json, 0);
  for (const wanted of path) {
    const found: number[] = [];
    if (isObjectAt(json, start)) {
      eachMember(json, start, (key, at) => {
        if (key === wanted) found.push(at);
        return skipValue(json, at);
      });
    }
    if (found.length !== 1) return found.length > 1;
    start = found[0] as number;
  }
  return false;
}

export function splice(json: Bytes, span: Span, value: string): Bytes {
  return (json.slice(0, span.start) + value + json.slice(span.end)) as Bytes;
}
