import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toBytes, toText } from '../../src/message/bytes.js';
import { LineSplitter } from '../../src/message/lines.js';
import { RUNS } from './json.js';

const line = (maxLength) =>
  fc.string({ unit: 'binary', maxLength, size: 'max' }).map((text) => text.replace(/[\r\n]/g, ''));
const chunkSizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });

function split(text, sizes, maxBytes) {
  const heard = [];
  const splitter = new LineSplitter(maxBytes, {
    line: (bytes) => heard.push(toText(bytes)),
    oversized: (head, tail) => heard.push({ head, tail }),
  });
  const buffer = Buffer.from(text);
  for (let at = 0, n = 0; at < buffer.length; n++) {
    const end = at + sizes[n % sizes.length];
    splitter.push(buffer.subarray(at, end));
    at = end;
  }
  return heard;
}

test('promise 6: lines come out unchanged under any split, with either line end', () => {
  const lines = fc.array(fc.tuple(line(20), fc.constantFrom('\n', '\r\n', '\n\n')));
  fc.assert(
    fc.property(lines, fc.oneof(chunkSizes, fc.constant([1])), (entries, sizes) => {
      expect(split(`${entries.flat().join('')}unfinished`, sizes, 1000)).toEqual(
        entries.map(([text]) => text).filter(Boolean),
      );
    }),
    RUNS,
  );
});

test('promise 5: of a line past the limit only the ends are kept, and its neighbours are whole', () => {
  const outcome = (text) => {
    const bytes = toBytes(text);
    return bytes.length <= 200 ? text : { head: bytes.slice(0, 128), tail: bytes.slice(-128) };
  };
  const atLimit = fc.constantFrom('x'.repeat(200), 'x'.repeat(201));
  fc.assert(
    fc.property(fc.array(fc.oneof(line(150), atLimit)), chunkSizes, (lines, sizes) => {
      expect(split(`${lines.join('\n')}\n`, sizes, 200)).toEqual(lines.filter(Boolean).map(outcome));
    }),
    RUNS,
  );
});
