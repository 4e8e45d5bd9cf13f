import { Writable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toBytes } from '../../src/message/bytes.js';
import { LineSplitter } from '../../src/message/lines.js';
import { readFromServer, readLongResult } from '../../src/message/read.js';
import { framed, joined, Rope } from '../../src/message/rope.js';
import { splice } from '../../src/message/scan.js';
import { RUNS } from './json.js';

const sizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });
const long = fc.string({ unit: fc.constantFrom(...'ab\xe9'), minLength: 257, maxLength: 900, size: 'max' });

function cut(bytes, lengths) {
  const buffer = Buffer.from(bytes, 'latin1');
  const pieces = [];
  for (let at = 0; at < buffer.length; at += pieces.at(-1).length)
    pieces.push(buffer.subarray(at, at + lengths[pieces.length % lengths.length]));
  return pieces;
}

const ropeOf = (bytes, lengths) => Rope.of(cut(bytes, lengths), bytes.length);

function written(rope) {
  const chunks = [];
  rope.writeTo(new Writable({ writev: (all) => chunks.push(...all.map(({ chunk }) => chunk)) }));
  return Buffer.concat(chunks).toString('latin1');
}

test('promise 6: however it is cut, a rope reads, changes and writes as its string does', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab'), minLength: 1, maxLength: 9 });
  fc.assert(
    fc.property(long, sizes, fc.nat(), fc.nat(), word, (bytes, lengths, from, span, text) => {
      const rope = ropeOf(bytes, lengths);
      const start = from % bytes.length;
      const end = start + (span % (bytes.length - start + 1));
      expect(rope.length).toBe(bytes.length);
      expect(rope.slice(start, end)).toBe(bytes.slice(start, end));
      expect(rope.includes(text)).toBe(bytes.includes(text));
      expect(joined(rope.splice({ start, end }, text))).toBe(splice(bytes, { start, end }, text));
      expect(written(framed('<', rope, '>'))).toBe(`<${bytes}>`);
    }),
    RUNS,
  );
});

test('a word is found at every place, also across pieces', () => {
  for (let at = 0; at <= 400; at++) {
    const bytes = `${'.'.repeat(at)}word${'.'.repeat(400 - at)}`;
    for (const length of [1, 3, 50]) expect(ropeOf(bytes, [length]).includes('word')).toBe(true);
  }
});

test.each([
  (body) => `{"result":${body},"jsonrpc":"2.0","id":17}`,
  (body) => `{"result":${body},"id":17,"jsonrpc":"2.0"}`,
  (body) => `{"jsonrpc": "2.0", "id": 17, "result": ${body}}`,
])('promise 6: a long result is relayed as a short one is: %#', (layout) => {
  const line = toBytes(layout(JSON.stringify({ id: 5, text: 'Größe 🚢'.repeat(20_000) })));
  const read = [];
  const splitter = new LineSplitter(Infinity, { longLine: (rope) => read.push(readLongResult(rope)) });
  for (const chunk of cut(`${line}\r\n${line}\n`, [65_536, 1, 3000])) splitter.push(chunk);
  const expected = readFromServer(line).withId('"mine"');
  expect(read).toHaveLength(2);
  for (const message of read) {
    expect(message.id).toBe('17');
    const relayed = message.withId('"mine"');
    expect(written(relayed.wire)).toBe(expected.bytes);
    expect(relayed.json).toEqual(expected.json);
    expect([relayed.id, relayed.bytes]).toEqual(['"mine"', expected.bytes]);
  }
});

test.each([
  ['an error', (text) => `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"${text}"}}`],
  ['a request', (text) => `{"jsonrpc":"2.0","id":1,"method":"a","params":{"result":{"a":"${text}"}}}`],
  ['a line break', (text) => `{"jsonrpc":"2.0","id":1,"result":{"a":"${text}",\r"b":"${text}"}}`],
])('a long line with %s is left to the full reader', (_, layout) => {
  expect(readLongResult(ropeOf(layout('x'.repeat(1000)), [100]))).toBeUndefined();
});
