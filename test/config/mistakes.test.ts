import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/index.js';
import { folderWith, load, loadServer, refusal } from './files.js';

const entry = (lines) => `{ "mcpServers": {\n"a": {\n${lines}\n} } }`;

test.each([
  [
    entry('"command": "x",\n"idleTimout": 1'),
    ':4: mcpServers.a.idleTimout is not a known key. Did you mean "idleTimeout"?',
  ],
  [entry('"command": "x", "idle_timeout": 1'), 'Did you mean "idleTimeout"?'],
  [entry('"command": "x", "Mode": "shared"'), 'Did you mean "mode"?'],
  [entry('"comand": "hunter2"'), 'Did you mean "command"?'],
  [entry('"command": "x", "arguments": []'), 'Did you mean "args"?'],
  [entry('"command": "x", "args": [\n"a",\n{}]'), ':5: mcpServers.a.args[1] must be text'],
  [entry('"command": "x", "env": { "ID": 12345678901234567890 }'), 'env.ID must be text, in quotes'],
  [entry('"command": "x", "env": { "KEY=hunter2": "" }'), 'mcpServers.a.env has a name'],
  [entry('"command": "x", "disabled": "true"'), 'disabled must be true or false'],
  [entry(`"command": "\${UNSET}",\n"mode": "hunter2"`), ':4: mcpServers.a.mode must be'],
  [entry('"command": "x",\n"type": "http"'), ':4: mcpServers.a.type does not fit'],
  [entry('"serverUrl": "ftp://u:hunter2@h"'), ':3: mcpServers.a.serverUrl must be a URL'],
  [entry('"url": "http://h", "headers": { "K": "hunter2\\n" }'), 'headers.K must be one line'],
  [entry('"args": []'), ':2: mcpServers.a needs a "command"'],
  [entry('"command": "hunter2"\n"args": []'), ':4:1: Invalid JSON. A comma is missing'],
  [entry('"command": "C:\\Users\\hunter2"'), 'In a Windows path'],
  [entry('"command": "x" },\n"a": { "command": "y"'), ':4: mcpServers.a is already defined on line 2'],
  [
    '{ "mcpServers": { "a": {} },\n"servers": { "a": {} } }',
    ':2: servers.a is already defined as mcpServers.a',
  ],
  ['{\n"mcpServer": {} }', ':2: mcpServer is not a known key. Did you mean "mcpServers"?'],
  ['{ "Moorage": {} }', 'Did you mean "moorage"?'],
  ['{ "defaults": {} }', 'defaults belongs under "moorage"'],
  ['{ "moorage": {\n"colour": 1 } }', ':2: moorage.colour is not a known key'],
  ['{ "mcpServers": [] }', 'mcpServers must be an object'],
  ['[]', 'The config must be an object'],
  ['{ "mcpServers": {} }', 'The file has no servers. Add a server'],
  ['// nothing yet', 'The file has no servers'],
  [' \n', 'The file is empty'],
  [Buffer.from('\uFEFF{}', 'utf16le'), 'The file is not UTF-8'],
])('JSON mistake %#: %s', (content, expected) => {
  const message = refusal(() => load(content));
  expect(message).toContain('mcp.json:');
  expect(message).toContain(expected);
  expect(message).not.toContain('hunter2');
});

test.each([
  ['[mcp_servers.a]\ntoken = "hunter2"\ncommand = x', /config.toml:3:\d+: Invalid TOML/],
  ['[mcp_servers.a]\ncommand = "hunter2"\n[mcp_servers.a]', /config.toml:3:\d+: .*redefine/],
  [
    '[mcp_servers.a]\ncommand = "x"\nmode = "shared"\n[mcp_servers."b.c"] # note\ncommand = "x"\nmode = "hunter2"',
    /config.toml:6: mcp_servers\["b.c"\].mode must be/,
  ],
  [
    '[mcp_servers]\n\na = { command = "x", args = "hunter2" }',
    /config.toml:3: mcp_servers.a.args must be a list/,
  ],
])('TOML mistake %#', (content, expected) => {
  const message = refusal(() => load(content, { name: 'config.toml' }));
  expect(message).toMatch(expected);
  expect(message).not.toContain('hunter2');
});

test('a missing file and a folder are named', () => {
  const cwd = folderWith({});
  expect(refusal(() => loadConfig('absent.json', { cwd }))).toContain('absent.json: There is no such file');
  expect(refusal(() => loadConfig(cwd))).toContain(`${cwd}: This is a folder`);
});

test("other programs' keys are not taken for slips", () => {
  const keys =
    `autoApprove alwaysAllow description name id version gallery dev sandbox sandboxEnabled oauth auth scopes
    trust source settings required model note notes tags icon watchPaths headersHelper _comment _env //`.split(
      /\s+/,
    );
  const foreign = Object.fromEntries(keys.map((key) => [key, 1]));
  expect(loadServer({ command: 'x', ...foreign })).toEqual(loadServer({ command: 'x' }));
});

test('any entry either loads or is refused at a line', () => {
  const keys =
    'command args env env_vars cwd url headers type transport timeout tools mode callTimeout'.split(' ');
  const entries = fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 });
  const property = fc.property(entries, (keys) => {
    let config = { servers: [], unavailable: [] };
    try {
      config = load({ mcpServers: { a: { command: 'x', ...keys } } });
    } catch (error) {
      expect(error.message).toMatch(/mcp\.json:\d+: mcpServers\.a\b/);
      return;
    }
    expect(config.servers.length + config.unavailable.length).toBe(1);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
