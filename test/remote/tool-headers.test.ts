import { expect, test } from 'vitest';
import { failureOf } from '../library/harness.js';
import { textOf } from '../support/fixture.js';
import { poolAt, scripted } from './scripted.js';

const tool = (name, header) => ({
  name,
  inputSchema: { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': header } } },
});
const MISMATCH = { error: { code: -32020, message: 'Header mismatch' } };
const modern = (script) => scripted(script, { era: 'modern' });

test('a modern call mirrors its arguments, after one walk through the pages of tools', async () => {
  const pages = { first: { tools: [], nextCursor: 'last' }, last: { tools: [tool('work', 'Region')] } };
  const server = await modern({
    'tools/list': (visit) => visit.json({ result: pages[visit.message.params.cursor ?? 'first'] }),
  });
  const { call } = poolAt(server.url);
  await Promise.all([call({ region: 'eu' }), call({ region: 'eu' })]);
  await call({ region: 'eu' });
  expect(server.seen('tools/list')).toHaveLength(2);
  const expected = { 'mcp-method': 'tools/call', 'mcp-name': 'work', 'mcp-param-region': 'eu' };
  expect(server.seen('tools/call').map(({ headers }) => headers)).toMatchObject(Array(3).fill(expected));
});

test('a tool with an invalid annotation is left out of the list', async () => {
  const tools = [tool('bad', 'not a name'), tool('work', 'Region')];
  const server = await modern({ 'tools/list': (visit) => visit.json({ result: { tools } }) });
  expect(await poolAt(server.url).pool.listTools('main')).toEqual([tools[1]]);
});

test('a call that is refused for its headers is sent again only if the schema has changed', async () => {
  let header = 'Old';
  const server = await modern({
    'tools/list': (visit) => visit.json({ result: { tools: [tool('work', header)] } }),
    'tools/call': (visit, answer) => (visit.headers['mcp-param-new'] ? answer() : visit.json(MISMATCH, 400)),
  });
  const { call } = poolAt(server.url);
  expect(await failureOf(call({ region: 'eu' }))).toMatchObject({ rpcCode: -32020 });
  expect(server.seen('tools/call')).toHaveLength(1);
  header = 'New';
  expect(textOf(await call({ region: 'eu' }))).toBe('done');
  expect(server.seen('tools/call')).toHaveLength(3);
});

test.each([
  ['fails', (visit) => visit.status(500)],
  ['never ends', (visit) => visit.json({ result: { tools: [], nextCursor: 'again' } })],
])('a call goes on when the list %s', async (_, list) => {
  const server = await modern({ 'tools/list': list });
  expect(textOf(await poolAt(server.url).call())).toBe('done');
});
