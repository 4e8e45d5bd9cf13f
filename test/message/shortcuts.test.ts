import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeJson, toBytes, toText } from '../../src/message/bytes.js';
import { filterList, resultStamp, withResult } from '../../src/message/edit.js';
import { parseOutline } from '../../src/message/outline.js';
import { progressTokenSpan } from '../../src/message/progress.js';
import { readFromServer, readMessage } from '../../src/message/read.js';
import { skipValue } from '../../src/message/scan.js';
import { id, object, RUNS, value } from './json.js';

const check = (...args) => fc.assert(fc.property(...args), RUNS);
const parse = (bytes) => JSON.parse(toText(bytes));

test('progress that is not parsed is read as the parser would read it, whatever was done to it', () => {
  const fields = ['"progress":1.5', '"total":10', '"message":"é \\"progressToken\\":9,\\u0041"'];
  const line = fc
    .tuple(fc.shuffledSubarray(fields), fc.nat(3), fc.constantFrom('7', '"a"'), fc.boolean())
    .map(([others, at, token, versionFirst]) => {
      const params = others.toSpliced(at, 0, `"progressToken":${token}`);
      const rest = `"method":"notifications/progress","params":{${params}}`;
      return versionFirst ? `{"jsonrpc":"2.0",${rest}}` : `{${rest},"jsonrpc":"2.0"}`;
    });
  const damage = fc.constantFrom('', '"', '\\', ',', '0', '}', '\r', '"progressToken":8,', '"id":1,');
  check(line, fc.nat(200), fc.nat(1), damage, (source, at, length, inserted) => {
    expect(progressTokenSpan(toBytes(source))).toBeDefined();
    const bytes = toBytes(source.slice(0, at) + inserted + source.slice(at + length));
    if (!progressTokenSpan(bytes)) return;
    const [quick, parsed] = [readFromServer(bytes), readMessage(bytes)];
    for (const key of ['kind', 'method', 'id', 'token', 'params', 'bytes'])
      expect(quick[key]).toEqual(parsed[key]);
  });
});

test('an outline reads as the whole message does', () => {
  const large = value.map((inner) => `{"padding":"${'x'.repeat(5000)}","inner":${inner}}`);
  const call = object([
    ['jsonrpc', fc.constant('"2.0"')],
    ['id', id],
    ['method', fc.constant('"tools/call"')],
    ['params', object([['arguments', large]])],
  ]);
  check(call, (source) => {
    expect(readMessage(toBytes(source), true, parseOutline).json).toEqual(JSON.parse(source));
  });
});

test('an edited result keeps its id replaceable, wherever that stands', () => {
  const list = fc.constant('[{"name":"a"}, {"name":"é"} ,3]');
  const response = object([
    ['jsonrpc', fc.constant('"2.0"')],
    ['id', id],
    ['é', value],
    ['result', object([['tools', list]])],
  ]);
  check(response, (source) => {
    const marked = withResult(readMessage(toBytes(source)), ['_meta'], { seen: encodeJson(true) });
    const filtered = filterList(marked, 'tools', ({ name }) => name === 'é');
    const result = { tools: [{ name: 'é' }], _meta: { seen: true } };
    expect(parse(filtered.withId(5).bytes)).toEqual({ ...JSON.parse(source), id: 5, result });
  });
});

test('a stamped result reads as an edited one does', () => {
  const members = { seen: encodeJson(true), mark: encodeJson('new') };
  const stamp = resultStamp(members);
  const body = fc.oneof(
    fc.constantFrom('{}', '{ }', '{"mark":"old"}', '{"a":{"mark":1}}'),
    value.map((inner) => `{"a":${inner}}`),
  );
  const layouts = [
    (result) => `{"result":${result},"jsonrpc":"2.0","id":12}`,
    (result) => `{"jsonrpc": "2.0", "id": 12, "result": ${result}}`,
    (result) => `{"id":12,"result":${result},"jsonrpc":"2.0"}`,
  ];
  check(body, fc.constantFrom(...layouts), (result, layout) => {
    const response = readFromServer(toBytes(layout(result)));
    const edited = withResult(response, [], members);
    expect(stamp(response).withId(5).json).toEqual(edited.withId(5).json);
  });
});

test('a string ends where JSON.parse ends it, however dense its escapes', () => {
  const piece = fc.constantFrom('"', '\\', '\n', 'a', 'x'.repeat(40), '"'.repeat(511), '\\'.repeat(600));
  check(fc.array(piece), fc.nat(), (pieces, cut) => {
    const json = JSON.stringify(pieces.join(''));
    expect(skipValue(toBytes(`${json},"b"`), 0)).toBe(json.length);
    const broken = json.slice(0, 1 + (cut % (json.length - 1)));
    expect(skipValue(toBytes(broken), 0)).toBe(broken.length);
  });
});

test('promise 6: long text of any script is decoded as short text is', () => {
  const text = '\ufeffé日本🚢\uffff\0'.repeat(1000);
  expect(toText(toBytes(text))).toBe(text);
  expect(toText(`${toBytes(text)}\xff`)).toBe(`${text}\ufffd`);
});
