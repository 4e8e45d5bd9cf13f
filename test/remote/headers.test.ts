import { validateHeaderValue } from 'node:http';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { request } from '../../src/message/build.js';
import { META, MODERN_VERSION } from '../../src/message/era.js';
import { headersFor, paramMismatch, standardMismatch } from '../../src/message/headers.js';
import { paramHeadersOf } from '../../src/message/param-headers.js';

const modern = (method, params) => request(method, { ...params, _meta: { [META.version]: MODERN_VERSION } });
const call = (value) => modern('tools/call', { name: 't', arguments: { a: { b: value } } });
const toolWith = (properties) => ({ inputSchema: { type: 'object', properties } });
const marked = (name, type: unknown = 'string') => ({ type, 'x-mcp-header': name });
const PARAMS = [{ name: 'Mcp-Param-V', path: ['a', 'b'] }];

function received(flat) {
  const headers = {};
  for (let at = 0; at < flat.length; at += 2) headers[flat[at].toLowerCase()] = flat[at + 1].trim();
  return headers;
}

test('finds nested annotations, and takes no property name or example for one', () => {
  const tool = toolWith({
    a: { properties: { b: marked('V', ['integer', 'null']) } },
    'x-mcp-header': { type: 'object', default: marked('') },
  });
  expect(paramHeadersOf(tool)).toEqual(PARAMS);
  expect(paramHeadersOf({})).toEqual([]);
});

test.each([
  [{ a: marked('') }, 'not a header name'],
  [{ a: marked('A\r\nB') }, 'not a header name'],
  [{ a: marked(7) }, 'not a header name'],
  [{ a: marked('A', 'number') }, 'not on a string'],
  [{ a: marked('A', 'null') }, 'not on a string'],
  [{ a: marked('A'), b: marked('a') }, 'used twice'],
  [{ a: { items: marked('A') } }, 'not reached'],
  [{ a: { anyOf: [{ properties: { b: marked('A') } }] } }, 'not reached'],
  [{ a: { $defs: { b: marked('A') } } }, 'not reached'],
])('refuses the annotations in %j', (properties, reason) => {
  expect(paramHeadersOf(toolWith(properties))).toContain(reason);
});

test.each([
  ['us west', 'us west'],
  ['Hello, 世界', '=?base64?SGVsbG8sIOS4lueVjA==?='],
  [' padded ', '=?base64?IHBhZGRlZCA=?='],
  ['=?base64?literal?=', '=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?='],
  [-7, '-7'],
  [false, 'false'],
  [null, undefined],
  [2 ** 60, undefined],
])('writes %j as %j', (value, header) => {
  expect(received(headersFor(call(value), PARAMS))['mcp-param-v']).toBe(header);
});

test.each([
  ['resources/read', { uri: 'file:///a' }, 'file:///a'],
  ['prompts/get', { name: 'p' }, 'p'],
  ['tasks/update', { taskId: 'k' }, 'k'],
  ['tools/list', { name: 'p' }, undefined],
])('names the subject of %s', (method, params, name) => {
  expect(received(headersFor(modern(method, params), []))).toEqual({
    'mcp-protocol-version': MODERN_VERSION,
    'mcp-method': method,
    'mcp-name': name,
  });
});

test.each(['mcp-protocol-version', 'mcp-method', 'mcp-name'])('notices a missing or wrong %s', (name) => {
  const headers = received(headersFor(call(1), []));
  expect(standardMismatch({ ...headers, [name]: undefined }, call(1))).toContain('missing');
  expect(standardMismatch({ ...headers, [name]: 'T' }, call(1))).toContain('does not match');
});

test.each([
  [42, '42.0', undefined],
  [null, undefined, undefined],
  ['42', '42.0', 'does not match'],
  [16, '0x10', 'does not match'],
  [undefined, 'x', 'does not match'],
  ['x', undefined, 'missing'],
  ['é', 'é', 'encoded'],
  ['Hello', '=?base64?SGVsbG8?=', 'encoded'],
  ['\ufffd', '=?base64?/w==?=', 'encoded'],
])('compares the argument %j with the header %j', (value, header, problem) => {
  expect(paramMismatch({ 'mcp-param-v': header }, call(value), PARAMS)).toEqual(
    problem && expect.stringContaining(problem),
  );
});

test('any value survives its header, and no other value passes for it', () => {
  const pieces = fc.constantFrom('=?base64?', '?=', '=', ' ', '\t', '\r\n', 'QQ==', 'A');
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: pieces, maxLength: 4 }));
  fc.assert(
    fc.property(text, fc.oneof(text, fc.maxSafeInteger(), fc.boolean()), text, (name, value, other) => {
      const message = modern('tools/call', { name, arguments: { a: { b: value } } });
      const flat = headersFor(message, PARAMS);
      for (const entry of flat) validateHeaderValue('any', entry);
      const headers = received(flat);
      expect(standardMismatch(headers, message) ?? paramMismatch(headers, message, PARAMS)).toBeUndefined();
      expect(paramMismatch(headers, call(other), PARAMS) === undefined).toBe(other === `${value}`);
    }),
    { seed: 4, numRuns: 1000 },
  );
});
