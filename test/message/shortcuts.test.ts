import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeJson, toBytes, toText } from '../../src/message/bytes.js';
import { filterList, withResult } from '../../src/message/edit.js';
import { parseOutline } from '../../src/message/outline.js';
import { progressTokenSpan } from '../../src/message/progress.js';
import { readFromServer, readMessage } from '../../src/message/read.js';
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
