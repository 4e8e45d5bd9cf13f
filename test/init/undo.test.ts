import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listJobs } from '../../src/cli/init/jobs.js';
import { CLAUDE, CODEX, CURSOR, configOf, GEMINI, homeWith, VSCODE } from './home.js';

const pair = { a: { command: 'a' }, b: { command: 'b', env: { KEY: 'k' } } };
const commentsOf = (text) => text.match(/note \d/g).sort();

const JSONC = `\ufeff// note 1
{
\t"servers": { // note 2
\t\t// note 3
\t\t"a": { "command": "a" /* note 4 */ }, // note 5
\t\t"kept": {
\t\t\t"command": "k", // note 6
\t\t\t"cwd": "x",
\t\t},
\t\t"b": { "command": "b", "args": ["http://x"] } /* note 7 */
\t\t// note 8
\t},
\t"big": 9007199254740993,
}
`.replaceAll('\n', '\r\n');

const TOML = `# note 1
mcp_servers.dotted.command = "d" # note 2
big = 9007199254740993
prompt = """
[mcp_servers.a]
"""

[mcp_servers.a] # note 3
command = "a"
args = [
  "x", # note 4
]

# note 5
[tui]
theme = "dark"

[mcp_servers."b.c"]
command = "b"
tool_timeout_sec = 90

[mcp_servers.a.env]
KEY = "k" # note 6
`;

const INLINE =
  '[mcp_servers] # note 1\na = { command = "a" } # note 2\nb = { command = "b" }\nweb.url = "https://x"\nbig = 9007199254740993\n';

const FILES = [
  [VSCODE, JSONC, '// note 9\r\n'],
  [CODEX, TOML, '# note 9\n'],
  [CODEX, INLINE, '# note 9\n'],
];

test.each(FILES)('%s keeps its comments, and comes back to the byte', (file, text) => {
  const home = homeWith({ [file]: text });
  home.init();
  const written = home.text(file);
  expect(written).toContain('connect');
  expect(written).toContain('9007199254740993');
  expect(commentsOf(written)).toEqual(commentsOf(text));
  expect([written[0], /[^\r]\n/.test(written)]).toEqual([text[0], /[^\r]\n/.test(text)]);
  expect(home.init({ undo: true })).not.toContain('Warning');
  expect(home.text(file)).toBe(text);
});

test.each(FILES)('%s comes back with a comment that was added since', (file, text, addition) => {
  const home = homeWith({ [file]: text.replace('9007199254740993', '1') });
  const before = home.read(file);
  home.init();
  home.write(file, home.text(file) + addition);
  home.init({ undo: true });
  expect(home.read(file)).toEqual(before);
  expect(commentsOf(home.text(file))).toEqual(commentsOf(text + addition));
});

test('a file that cannot be edited safely is refused', () => {
  const home = homeWith({ [CODEX]: 'mcp_servers = { a = { command = "a" } }' });
  expect(() => home.init()).toThrow(/cannot be edited safely/);
});

test('what the client wrote since stays, also across a second run', () => {
  const home = homeWith({ [CLAUDE]: { numStartups: 1, mcpServers: pair } });
  home.init();
  home.change(CLAUDE, (root) => {
    root.numStartups = 2;
    root.mcpServers.c = { command: 'c' };
  });
  home.init();
  home.change(CLAUDE, (root) => Object.assign(root.mcpServers, { a: { command: 'newer' } }));
  expect(home.init({ undo: true })).toMatch(/a +stays as it is/);
  const mcpServers = { a: { command: 'newer' }, b: pair.b, c: { command: 'c' } };
  expect(home.read(CLAUDE)).toEqual({ numStartups: 2, mcpServers });
  expect(home.init({ undo: true })).toBe('');
});

test("what the user did to a server's own entry carries over", () => {
  const home = homeWith({ [GEMINI]: { mcpServers: { ...pair, c: { command: 'c' } } } });
  home.init({ keepNames: true });
  home.change(GEMINI, (root) => {
    const { b, c } = root.mcpServers;
    root.mcpServers = { b: { ...b, trust: true, env: { ...b.env, MORE: '1' } }, renamed: c };
  });
  home.init({ undo: true });
  expect(home.read(GEMINI).mcpServers).toEqual({
    b: { command: 'b', trust: true, env: { KEY: 'k', MORE: '1' } },
    renamed: { command: 'c' },
  });
});

test('a switch or a variable on the shared entry passes to its servers', () => {
  const home = homeWith({ [CURSOR]: { mcpServers: pair } });
  home.init();
  home.change(CURSOR, ({ mcpServers: { moorage } }) => {
    moorage.disabled = true;
    moorage.env.MORE = '1';
  });
  home.init({ undo: true });
  expect(home.read(CURSOR).mcpServers).toEqual({
    a: { command: 'a', disabled: true, env: { MORE: '1' } },
    b: { command: 'b', disabled: true, env: { KEY: 'k', MORE: '1' } },
  });
});

test("edits to Moorage's config are kept among the backups", () => {
  const home = homeWith({ [CURSOR]: { mcpServers: pair } });
  home.init();
  const config = configOf(home.read(CURSOR).mcpServers.moorage);
  writeFileSync(config, readFileSync(config, 'utf8').replace('"k"', '"rotated"'));
  expect(home.init({ undo: true })).toContain('do not carry over');
  const holders = Object.entries(home.snapshot()).filter(([, text]) => text.includes('rotated'));
  expect(holders.map(([name]) => name)).toEqual([expect.stringContaining('backups')]);
});

test('a deleted file is not made again', () => {
  const home = homeWith({ [CURSOR]: { mcpServers: pair } });
  home.init();
  rmSync(home.path(CURSOR));
  expect(home.init({ undo: true })).toContain('The file is gone');
  expect(home.snapshot()).not.toHaveProperty([CURSOR]);
});

test('a file that changes between reading and writing is not overwritten', () => {
  const home = homeWith({ [CLAUDE]: { mcpServers: pair } });
  const { apply } = listJobs([], {})[0].plan();
  home.write(CLAUDE, { mcpServers: pair, numStartups: 2 });
  expect(apply).toThrow(/has just changed/);
  home.init({ undo: true });
  expect(home.read(CLAUDE)).toEqual({ mcpServers: pair, numStartups: 2 });
});
