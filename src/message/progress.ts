// Progress comes in floods, so its usual forms are checked by one pattern and not parsed.
import type { Bytes } from './bytes.js';
import type { Span } from './scan.js';

/** Bounds the pattern's backtracking. */
const MAX_BYTES = 1024;

const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`;
const STRING = String.raw`"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"`;
const FIELD = `(?:"(?:progress|total)":${NUMBER}|"message":${STRING})`;
const VERSION = String.raw`"jsonrpc":"2\.0"`;
const PROGRESS = new RegExp(
  `^(\\{(${VERSION},)?"method":"notifications/progress","params":\\{(?:${FIELD},)*"progressToken":)` +
    `(${NUMBER}|${STRING})(?:,${FIELD})*\\}(,${VERSION})?\\}$`,
);

/** Where the token lies, if the line is a progress notification, valid JSON, and holds only the standard fields. */
export function progressTokenSpan(line: Bytes): Span | undefined {
  const match = line.length <= MAX_BYTES && PROGRESS.exec(line);
  if (!match || !(match[2] ?? match[4])) return undefined;
  const start = (match[1] as string).length;
  return { start, end: start + (match[3] as string).length };
}
