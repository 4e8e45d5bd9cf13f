import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig, resolveConfig } from '../../src/config/index.js';
import { folderWith, load, loadServer, refusal } from './files.js';

const url = 'https://wiki.example.com/mcp';
const db = (token) => ({ command: 'uvx', args: ['db', 'Größe 1'], env: { TOKEN: token, PORT: '5432' } });
const headers = (token) => ({ Authorization: `Bearer ${token}` });
const literal = { db: db('t0'), wiki: { url, headers: headers('t0') } };

test.each(
  Object.entries({
    'claude_desktop_config.json': `\uFEFF${JSON.stringify({ preferences: {}, mcpServers: literal }, null, 1).replaceAll('\n', '\r\n')}`,
    'claude-code.json': {
      mcpServers: {
        db: { type: 'stdio', ...db(''), env: { TOKEN: `\${TOKEN}`, PORT: `\${PORT:-5432}` } },
        wiki: { type: 'http', url, headers: headers(`\${TOKEN}`) },
      },
    },
    'vscode.json': `{ // comment
      "inputs": [], "servers": {
        "db": { "command": "uvx", "args": ["db", "Größe 1",], "dev": {},
                "env": { "TOKEN": "\${env:TOKEN}", "PORT": 5432, "GONE": null } },
        "wiki": { "url": "${url}", "headers": { "Authorization": "Bearer \${env:TOKEN}" } }, }, }`,
    'vscode-settings.json': { 'editor.tabSize': 2, mcp: { servers: literal } },
    'windsurf.json': {
      mcpServers: { ...literal, wiki: { serverUrl: url, headers: headers('t0') }, off: { disabled: true } },
    },
    'gemini.json': {
      mcp: { excluded: ['off'] },
      mcpServers: {
        db: db('$TOKEN'),
        wiki: { httpUrl: url, headers: headers('$TOKEN') },
        off: { command: 'x' },
      },
    },
    'zed-flat.json': {
      context_servers: { ...literal, db: { source: 'custom', enabled: true, ...db('t0') } },
    },
    'zed-nested.json': {
      context_servers: {
        ...literal,
        db: { command: { ...db('t0'), command: undefined, path: 'uvx' }, settings: {} },
      },
    },
    'codex.toml': `model = "m"
      [mcp_servers.db]
      command = "uvx"
      args = ["db", "Größe 1"]
      env_vars = ["TOKEN", { name = "UNSET" }]
      env.PORT = 5432
      [mcp_servers.wiki]
      url = "${url}"
      bearer_token_env_var = "TOKEN"
      [mcp_servers.off]
      enabled = false`,
  }),
)('%s gives the same two servers', (name, content) => {
  const { servers, unavailable } = load(content, { name, env: { TOKEN: 't0' } });
  expect(unavailable).toEqual([]);
  expect(servers.map((server) => server.name)).toEqual(['db', 'wiki']);
  expect(servers[0].target).toEqual({ type: 'stdio', ...db('t0') });
  expect({ ...servers[1].target, transport: undefined }).toEqual({
    type: 'remote',
    ...literal.wiki,
    configFile: expect.stringContaining(name),
  });
});

test.each([
  [{ url }, undefined],
  [{ httpUrl: url }, 'http'],
  [{ url, type: 'streamable-http' }, 'http'],
  [{ url, type: 'streamableHttp' }, 'http'],
  [{ url, transport: 'streamable_http' }, 'http'],
  [{ url, transportType: 'SSE' }, 'sse'],
  [{ transport: { type: 'sse', url } }, 'sse'],
])('%j uses transport %s', (entry, transport) => {
  const configFile = expect.stringMatching(/mcp\.json$/);
  expect(loadServer(entry).target).toEqual({ type: 'remote', url, headers: {}, transport, configFile });
});

test("Codex's timeouts, tool lists and headers", () => {
  const toml = `[mcp_servers.a]
    url = "${url}"
    startup_timeout_sec = 2.5
    tool_timeout_sec = 99999999
    enabled_tools = ["read", "write"]
    disabled_tools = ["write"]
    http_headers = { x-key = "old", X-Team = "blue" }
    env_http_headers = { X-Key = "KEY", X-None = "UNSET" }`;
  const [{ settings, target }] = load(toml, { name: 'config.toml', env: { KEY: 'new' } }).servers;
  expect(settings).toMatchObject({
    startTimeout: 2500,
    callTimeout: 24 * 86_400_000,
    includeTools: ['read', 'write'],
    excludeTools: ['write'],
  });
  expect(target.headers).toEqual({ 'X-Key': 'new', 'X-Team': 'blue' });
});

test.each([
  [{ timeout: 60 }, 60_000],
  [{ timeout: 30_000 }, 30_000],
  [{ timeout: 2000, trust: true }, 2000],
  [{ timeout: 7200, autoApprove: [] }, 7_200_000],
  [{ timeout: 2000, callTimeout: '1m' }, 60_000],
])('%j limits calls to %i ms', (keys, ms) => {
  expect(loadServer({ command: 'x', ...keys }).settings.callTimeout).toBe(ms);
});

test('a timeout that could be in either unit is refused', () => {
  expect(refusal(() => loadServer({ command: 'x', timeout: 1800 }))).toContain(
    '"callTimeout": "1800s" or "1800ms"',
  );
});

test.each([
  [{ tools: ['*'] }, { includeTools: undefined }],
  [{ tools: ['read'] }, { includeTools: ['read'] }],
  [{ disabledTools: ['b'], excludeTools: ['a'] }, { excludeTools: ['a', 'b'] }],
])('tool lists: %j', (keys, settings) => {
  expect(loadServer({ command: 'x', ...keys }).settings).toMatchObject(settings);
});

test("a project's file is read against the project's folder", () => {
  const cwd = folderWith({
    'app/.env': 'A=file\nB="two words" # note\nC=3\n',
    'app/.vscode/mcp.json': {
      servers: {
        a: { command: 'x', args: [`\${workspaceFolder}`], envFile: '.env', env: { A: 'entry', C: null } },
        b: { command: 'x', cwd: 'tools' },
        c: { command: 'x', envFile: 'absent.env' },
      },
    },
  });
  const { servers, unavailable } = resolveConfig(loadConfig('app/.vscode/mcp.json', { cwd }));
  const app = join(cwd, 'app');
  expect(servers[0].target).toEqual({
    type: 'stdio',
    command: 'x',
    args: [app],
    env: { A: 'entry', B: 'two words' },
    cwd: app,
  });
  expect(servers[1].target.cwd).toBe(join(app, 'tools'));
  expect(unavailable).toEqual([
    { name: 'c', reason: expect.stringContaining('absent.env: There is no such file') },
  ]);
});

test(".claude.json adds the current project's servers, and no other's", () => {
  const cwd = folderWith({});
  const folder = folderWith({
    '.claude.json': {
      mcpServers: { a: { command: 'user' }, off: { command: 'user' } },
      projects: {
        [cwd.replaceAll('\\', '/')]: { mcpServers: { a: { command: 'local' } }, disabledMcpServers: ['off'] },
        '/elsewhere': { mcpServers: { b: { command: 'other' } } },
      },
    },
  });
  expect(loadConfig(join(folder, '.claude.json'), { cwd })).toEqual({
    mcpServers: { a: { command: 'local', args: [], env: {} } },
  });
});

test('entries that only their own client can run are unavailable', () => {
  const { unavailable } = load({
    context_servers: { a: { settings: {} }, b: { type: 'ws', url: 'ws://a' } },
  });
  expect(unavailable.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('editor extension'),
    expect.stringContaining('transport'),
  ]);
});

const names = ['My Server', 'github.com/org/repo', '@scope/pkg', '笔记', '__proto__', 'constructor'];

test.each([
  ['mcp.json', `{ "mcpServers": { ${names.map((name) => `"${name}": { "command": "x" }`)} } }`],
  ['mcp.toml', names.map((name) => `[mcp_servers."${name}"]\ncommand = "x"\n`).join('')],
])('any name works in %s', (name, content) => {
  expect(load(content, { name }).servers.map((server) => server.name)).toEqual(names);
  expect({}.command).toBeUndefined();
});
