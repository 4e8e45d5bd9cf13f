import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeJson, toBytes, toText } from '../../src/message/bytes.js';
import { membersOf, metaStamp, valueAt, withParams } from '../../src/message/edit.js';
import { paramMismatch, standardMismatch } from '../../src/message/headers.js';
import { LineSplitter } from '../../src/message/lines.js';
import { InvalidMessage, readMessage } from '../../src/message/read.js';
import { id, object, RUNS, spelled, string, value } from './json.js';

const check = (...args) => fc.assert(fc.property(...args), RUNS);
const parse = (bytes) => JSON.parse(toText(bytes));
const text = (source) => fc.constant(source);
const isObject = (parsed) => typeof parsed === 'object' && parsed !== null && !Array.isArray(parsed);
const call = (params, top = []) =>
  object([
    ['jsonrpc', text('"2.0"')],
    ['id', id],
    ['method', spelled('tools/call')],
    ['params', params],
    ...top,
  ]);

/** What a parser reads that takes the first of two keys, whatever their case. */
function asOtherParsersRead(bytes, [key, ...rest]) {
  if (key === undefined) return parse(bytes);
  const [first] = [...toText(bytes).matchAll(/"(?:[^"\\]|\\.)*"|[{}[\]]/gs)].reduce(
    ([found, depth], { 0: token, index, input }) => {
      if ('{['.includes(token)) return [found, depth + 1];
      if ('}]'.includes(token)) return [found, depth - 1];
      const after = /^\s*:(.*)/s.exec(input.slice(index + token.length))?.[1];
      const isWanted =
        depth === 1 && after !== undefined && JSON.parse(token).toUpperCase() === key.toUpperCase();
      return [found ?? (isWanted ? valueAt(toBytes(`{"v":${after}`), ['v']) : undefined), depth];
    },
    [undefined, 0],
  );
  return first && asOtherParsersRead(first, rest);
}

test('a value is found where JSON.parse finds it', () => {
  const path = fc.array(fc.constantFrom('id', 'params', '_meta'), { minLength: 1, maxLength: 3 });
  check(value, path, (source, keys) => {
    const expected = keys.reduce((at, key) => (isObject(at) ? at[key] : undefined), JSON.parse(source));
    const found = valueAt(toBytes(source), keys);
    expect(found ? parse(found) : undefined).toEqual(expected);
    const members = [...membersOf(toBytes(source))].map(([key, bytes]) => [key, parse(bytes)]);
    expect(Object.fromEntries(members)).toEqual(isObject(JSON.parse(source)) ? JSON.parse(source) : {});
  });
});

test('promise 6: adding to _meta keeps the bytes of the arguments, and the id can still be replaced', () => {
  const meta = fc.option(object([['progressToken', id]]), { nil: undefined });
  const params = fc
    .tuple(value, meta)
    .chain(([args, given]) =>
      object([['arguments', text(args)], ...(given ? [['_meta', text(given)]] : [])]),
    );
  check(call(params), (source) => {
    const message = readMessage(toBytes(source));
    const before = JSON.parse(source);
    const expected = {
      ...before,
      id: 5,
      params: { ...before.params, _meta: { ...before.params._meta, é: 1 } },
    };
    for (const changed of [
      withParams(message, ['_meta'], { é: encodeJson(1) }),
      metaStamp({ é: 1 })(message),
    ]) {
      expect(parse(changed.withId(5).bytes)).toEqual(expected);
      expect([changed.params, changed.token]).toEqual([expected.params, message.token]);
      expect(valueAt(changed.bytes, ['params', 'arguments'])).toBe(
        valueAt(message.bytes, ['params', 'arguments']),
      );
    }
  });
});

test('the method and tool that are checked are those that any server reads, under any split', () => {
  const rival = (...keys) => fc.array(fc.tuple(fc.constantFrom(...keys), text(string)), { maxLength: 1 });
  const request = fc
    .tuple(rival('name', 'Name', 'NAME', 'other'), rival('method', 'METHOD', 'paramſ', 'other'))
    .chain(([inner, outer]) => call(object([['name', string], ['arguments', value], ...inner]), outer));
  const outcomes = new Set();
  check(request, fc.array(fc.nat(400)), (source, cuts) => {
    let checked: ReturnType<typeof readMessage>;
    try {
      checked = readMessage(toBytes(source));
    } catch (error) {
      expect(error).toBeInstanceOf(InvalidMessage);
      outcomes.add('refused');
      return;
    }
    outcomes.add('relayed');
    const lines = [];
    const splitter = new LineSplitter(Infinity, { line: (line) => lines.push(line) });
    const wire = Buffer.from(`${checked.withId(9).bytes}\n`, 'latin1');
    for (const [index, start] of [0, ...cuts.sort((a, b) => a - b)].entries())
      splitter.push(wire.subarray(start, cuts[index]));
    expect(lines.map(parse)).toEqual([{ ...JSON.parse(source), id: 9 }]);
    expect(asOtherParsersRead(lines[0], ['method'])).toBe(checked.method);
    expect(asOtherParsersRead(lines[0], ['params', 'name'])).toBe(checked.params.name);
  });
  expect(outcomes.size).toBe(2);
});

test('a mirrored argument that is given twice matches no header', () => {
  const mirrored = [{ name: 'Mcp-Param-Region', path: ['to', 'region'] }];
  const place = object([['region', spelled('eu')]]);
  const twice = fc.oneof(
    object([
      [
        'to',
        object([
          ['region', spelled('eu')],
          ['region', spelled('us')],
        ]),
      ],
    ]),
    object([
      ['to', place],
      ['to', value],
    ]),
  );
  const judge = (source, header) =>
    paramMismatch({ 'mcp-param-region': header }, readMessage(toBytes(source)), mirrored);
  check(call(object([['arguments', twice]])), fc.constantFrom('eu', 'us', undefined), (source, header) => {
    expect(judge(source, header)).toContain('twice');
  });
  check(
    call(
      object([
        [
          'arguments',
          object([
            ['to', place],
            ['region', value],
          ]),
        ],
      ]),
    ),
    (source) => {
      expect(judge(source, 'eu')).toBeUndefined();
    },
  );
});

test('a header passes for a name only if it is that name, or its one base64 form', () => {
  const piece = fc.constantFrom('=?base64?', '?=', 'YQ==', 'YQ', 'YR==', 'w6k=', '/w==', 'a', 'é', ' ', '=');
  const name = fc.constantFrom('a', 'é', '', '\ufffd', 'YQ', '=?base64?YQ==?=');
  const header = fc.oneof(
    name,
    piece.map((inner) => `=?base64?${inner}?=`),
    fc.string({ unit: piece, maxLength: 4 }),
  );
  check(name, header, (tool, given) => {
    const message = readMessage(
      encodeJson({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: tool } }),
    );
    const isPlain = given === tool && /^[ -~]*$/.test(tool) && !tool.startsWith('=?');
    const passes = isPlain || given === `=?base64?${Buffer.from(tool).toString('base64')}?=`;
    expect(standardMismatch({ 'mcp-method': 'tools/call', 'mcp-name': given }, message) === undefined).toBe(
      passes,
    );
  });
});
