// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are config variables
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/index.js';
import { folderWith, load, loadServer, refusal } from './files.js';

test('included servers add up, and two different ones of one name both survive', () => {
  const cwd = folderWith({
    'state/config.json': { moorageFormat: 1, include: ['a.json', 'b.json'] },
    'state/a.json': { mcpServers: { same: { command: 'x' }, notes: { command: 'a' } } },
    'state/b.json': { mcpServers: { same: { command: 'x' }, notes: { command: 'b' } } },
  });
  const servers = Object.entries(loadConfig('state/config.json', { cwd }).mcpServers);
  expect(servers.map(([name, { command }]) => `${name} ${command}`)).toEqual([
    'same x',
    'notes a',
    'notes-2 b',
  ]);
});

test('a file that includes itself is refused', () => {
  expect(refusal(() => load({ moorageFormat: 1, include: ['mcp.json'] }))).toMatch(/cannot include others/);
});

test("another program's include is ignored", () => {
  expect(load({ include: ['gone.json'], mcpServers: { a: { command: 'x' } } }).servers).toHaveLength(1);
});

test('a newer format is refused', () => {
  expect(refusal(() => load({ moorageFormat: 2 }))).toMatch(/moorageFormat must be 1. Upgrade/);
});

test('a default without a colon counts only for an unset variable', () => {
  const args = ['${env:EMPTY-a}', '${env:UNSET-b}', '${env:EMPTY:-c}', '${my-name}'];
  expect(loadServer({ command: 'x', args }, { env: { EMPTY: '' } }).target.args).toEqual([
    '',
    'b',
    'c',
    '${my-name}',
  ]);
});

test.each([
  ['mcp.json', '```json\n{}\n```', /Remove the ``` lines/],
  ['config.toml', '```toml\n```', /Remove the ``` lines/],
  ['config.toml', 'model =\u00a0"x"', /non-breaking space/],
  ['config.toml', 'model = \u201cx\u201d', /curly quote/],
  ['config.toml', 'a = 1\rb = 2\r', /CR alone/],
])('an accident of pasting or saving is named: %s %j', (name, text, cause) => {
  expect(refusal(() => load(text, { name }))).toMatch(cause);
});
