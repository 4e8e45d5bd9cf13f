import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toBytes, toText } from '../../src/message/bytes.js';
import { filterList, rawAt } from '../../src/message/edit.js';
import { META } from '../../src/message/era.js';
import { sameId } from '../../src/message/message.js';
import {
  InvalidMessage,
  MAX_BATCH,
  readFromServer,
  readMessage,
  readMessages,
  responseIdFromEnds,
} from '../../src/message/read.js';
import { MAX_DEPTH } from '../../src/message/scan.js';
import { id, object, RUNS, string, value } from './json.js';

const check = (...args) => fc.assert(fc.property(...args), RUNS);
const parse = (bytes) => JSON.parse(toText(bytes));
const text = (source) => fc.constant(source);
const oneLine = (source) => source.replace(/[\r\n]/g, ' ');
const VERSION = ['jsonrpc', text('"2.0"')];

const request = ({ top = [], params = [], meta = [] } = {}, requestId = id, token = id) =>
  object([
    VERSION,
    ['id', requestId],
    ['method', string],
    ['extra', value],
    [
      'params',
      object([
        ['name', string],
        ['arguments', value],
        ['_meta', object([['progressToken', token], ['trace', value], ...meta])],
        ...params,
      ]),
    ],
    ...top,
  ]);

describe('a client message', () => {
  test('has the id, token and method that JSON.parse finds, whatever is nested in it', () => {
    check(request(), (source) => {
      const message = readMessage(toBytes(source));
      const json = JSON.parse(source);
      expect([message.kind, message.method, parse(message.id), parse(message.token)]).toEqual([
        'request',
        json.method,
        json.id,
        json.params._meta.progressToken,
      ]);
    });
  });

  test('promise 6: replacing its id and token changes no other byte', () => {
    check(request({}, text('"<id>"'), text('"<token>"')), id, id, (source, newId, newToken) => {
      const message = readMessage(toBytes(source));
      const expected = oneLine(source)
        .replace('"<id>"', () => newId)
        .replace('"<token>"', () => newToken);
      const relayed = message.withToken(12345).withId(6);
      expect(toText(relayed.withId(toBytes(newId)).withToken(toBytes(newToken)).bytes)).toBe(expected);
      expect(toText(relayed.withToken(toBytes(newToken)).withId(toBytes(newId)).bytes)).toBe(expected);
    });
  });

  test.each([
    ['top', ['id', 'ID', 'method', 'Method', 'params', 'paramſ', 'jsonrpc', 'Result']],
    ['params', ['name', 'NAME', 'arguments', '_meta', '_Meta']],
    ['meta', ['progressToken', 'progresstoken', 'progressTo\u212Aen']],
  ])('promise 3: is refused if a routing key repeats or changes case (%s level)', (level, keys) => {
    const ambiguous = fc.constantFrom(...keys).chain((key) => request({ [level]: [[key, value]] }));
    check(ambiguous, (source) => {
      expect(() => readMessage(toBytes(source))).toThrow(/repeated or in the wrong case/);
    });
  });

  test('once damaged, is either refused or read as JSON.parse reads it', () => {
    const damage = fc.constantFrom('', '"', '\\', '{', '}', '[', ']', ',', ':', '\0', '0');
    const bodies = fc.oneof(
      request(),
      fc.array(request(), { minLength: 1, maxLength: 2 }).map((items) => `[${items.join(',')}]`),
    );
    check(bodies, fc.array(fc.tuple(fc.nat(), fc.nat(2), damage), { minLength: 5 }), (source, edits) => {
      const intact = toBytes(source);
      for (const [position, cut, inserted] of edits) {
        const at = position % intact.length;
        const bytes = intact.slice(0, at) + inserted + intact.slice(at + cut);
        let messages: unknown[];
        try {
          messages = [readMessages(bytes)].flat();
        } catch (error) {
          expect(error).toBeInstanceOf(InvalidMessage);
          continue;
        }
        const expected = [parse(bytes)].flat();
        expect(messages.map((message) => parse(message.bytes))).toEqual(expected);
        expect(messages.map((message) => (message.id ? parse(message.id) : undefined))).toEqual(
          expected.map((json) => json.id),
        );
      }
    });
  });

  test.each([
    ['params', 'capabilities'],
    ['params', 'requestState'],
    ['meta', META.version],
    ['meta', META.capabilities],
  ])('promise 3: is refused if %s holds %s twice', (level, key) => {
    const source = fc.sample(request({ [level]: Array(2).fill([key, value]) }), { ...RUNS, numRuns: 20 });
    for (const each of source) expect(() => readMessage(toBytes(each))).toThrow(/repeated/);
  });

  test('a batch is split into its messages, byte for byte', () => {
    check(fc.array(request(), { minLength: 1, maxLength: 3 }), (sources) => {
      const messages = readMessages(toBytes(` [ ${sources.join(' ,\n')} ] `));
      expect(messages.map(({ bytes }) => toText(bytes))).toEqual(sources.map(oneLine));
    });
  });

  const PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}';
  test.each([
    ['', -32700],
    [`${PING} x`, -32700],
    [`[${PING},]`, -32700],
    [`[${PING}`, -32700],
    ['7', -32600],
    ['[]', -32600],
    [`[[${PING}]]`, -32600],
    ['{"id":1,"method":"ping"}', -32600],
    ['{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600],
    ['{"jsonrpc":"2.0","id":1}', -32600],
  ])('%j is refused with %i', (source, rpcCode) => {
    expect(() => readMessages(source)).toThrow(expect.objectContaining({ rpcCode }));
  });

  test('promise 5: nesting and batches have limits', () => {
    const nested = (depth) =>
      `{"jsonrpc":"2.0","method":"m","params":{"a":${'['.repeat(depth)}${']'.repeat(depth)}}}`;
    const batch = (size) => `[${Array(size).fill(PING)}]`;
    expect(readMessages(nested(MAX_DEPTH)).kind).toBe('notification');
    for (const source of [nested(MAX_DEPTH + 1), '['.repeat(1e6), '{"params":'.repeat(1e5)])
      expect(() => readMessages(source)).toThrow(/nests deeper/);
    expect(readMessages(batch(MAX_BATCH))).toHaveLength(MAX_BATCH);
    expect(() => readMessages(batch(MAX_BATCH + 1))).toThrow(/at most/);
  });

  test('an error never quotes the payload', () => {
    expect(() => readMessage('{"password": hunter2}')).toThrow(/^Not valid JSON( at position \d+)?$/);
  });
});

describe('a server message', () => {
  const layouts = [
    (id, body) => `{"jsonrpc":"2.0","id":${id},${body}}`,
    (id, body) => `{"jsonrpc": "2.0", "id": ${id}, ${body}}`,
    (id, body) => `{${body},"jsonrpc":"2.0","id":${id}}`,
    (id, body) => `{${body},"id":${id},"jsonrpc":"2.0"}`,
    (id, body) => `{"id":${id},"jsonrpc":"2.0",${body}}`,
    (id, body) => `{"jsonrpc":"2.0",${body},"id":${id}}`,
  ];
  const decoy = fc.oneof(value, text('{"a":1,"jsonrpc":"2.0","id":99}'));
  const response = [fc.constantFrom(...layouts), fc.nat(), fc.constantFrom('result', 'error'), decoy];

  test('promise 6: has its own id replaced and nothing else, in every layout', () => {
    check(...response, id, (layout, upstreamId, kind, payload, clientId) => {
      const body = `"${kind}":{"data":${payload}}`;
      const message = readFromServer(toBytes(layout(upstreamId, body)));
      expect([message.kind, message.id]).toEqual([kind, `${upstreamId}`]);
      expect(toText(message.withId(toBytes(clientId)).bytes)).toBe(oneLine(layout(clientId, body)));
    });
  });

  test('has the id that JSON.parse finds, when a second one stands at either end', () => {
    check(...response, fc.boolean(), (layout, upstreamId, kind, payload, first) => {
      const members = layout(upstreamId, `"${kind}":{"data":${payload}}`).slice(1, -1);
      const source = first ? `{"id":99,${members}}` : `{${members},"\\u0069d":99}`;
      expect(parse(readFromServer(toBytes(source)).id)).toBe(JSON.parse(source).id);
    });
  });

  test('is not fooled by a key or a string that ends like an envelope', () => {
    const tail = ',"jsonrpc":"2.0","id":99}';
    for (const last of [
      `"x":${JSON.stringify(tail)}`,
      `${JSON.stringify(tail.slice(0, -5))}:99`,
      `"x":{"a":1${tail}`,
    ])
      expect(readFromServer(`{"result":{},"id":1,"jsonrpc":"2.0",${last}}`).id).toBe('1');
  });

  test('shows its id at one of its ends', () => {
    check(...response, (layout, upstreamId, kind, payload) => {
      const bytes = toBytes(layout(upstreamId, `"${kind}":{"data":${payload}}`));
      expect(responseIdFromEnds(bytes.slice(0, 128), bytes.slice(-128))).toBe(upstreamId);
    });
  });

  test("a question's id is never taken for a response's", () => {
    for (const layout of layouts) {
      const bytes = layout(1, '"method":"m","params":{"result":{},"id":2}');
      expect(responseIdFromEnds(bytes, bytes)).toBeUndefined();
      expect(readFromServer(bytes).kind).toBe('request');
    }
  });

  test('with an error and a null result is an error', () => {
    for (const layout of layouts)
      expect(readFromServer(layout(1, '"result":null,"error":{"code":1,"message":"no"}')).kind).toBe('error');
  });

  test('with repeated keys is read as JSON.parse reads it', () => {
    const params = object([
      ['requestId', value],
      ['requestId', value],
    ]);
    check(object([VERSION, ['method', string], ['id', id], ['id', id], ['params', params]]), (source) => {
      const message = readFromServer(toBytes(source));
      expect(parse(message.id)).toEqual(JSON.parse(source).id);
      expect(parse(rawAt(message, ['params', 'requestId']))).toEqual(JSON.parse(source).params.requestId);
    });
  });

  test('promise 6: filtering a list leaves the kept entries byte for byte', () => {
    const entry = object([
      ['keep', fc.constantFrom('true', 'false')],
      ['schema', value],
    ]);
    const list = (entries) => `{"jsonrpc":"2.0","id":1,"result":{"tools":[${entries}],"n":9007199254740993}}`;
    check(fc.array(entry, { maxLength: 4 }), (entries) => {
      const filtered = filterList(readFromServer(toBytes(list(entries))), 'tools', ({ keep }) => keep);
      expect(toText(filtered.bytes)).toBe(oneLine(list(entries.filter((each) => JSON.parse(each).keep))));
    });
  });
});

test('ids are the same only in value and type', () => {
  expect(sameId('"a"', '"\\u0061"')).toBe(true);
  expect(sameId('1', '"1"')).toBe(false);
  expect(sameId('9007199254740993', '9007199254740992')).toBe(false);
});
