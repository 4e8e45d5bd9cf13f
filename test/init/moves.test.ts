// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are config variables
import { chmodSync, existsSync, lstatSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { updateOwnConfig } from '../../src/cli/init/own-config.js';
import { loadConfig } from '../../src/config/index.js';
import { CLAUDE, CODEX, CURSOR, DESKTOP, GEMINI, homeWith, serversBehind, VSCODE, ZED } from './home.js';

const pair = { a: { command: 'a' }, b: { command: 'b' } };

test('servers that only the client can run stay as they are', () => {
  const staying = {
    asks: { command: 'x', env: { KEY: '${input:key}' } },
    login: { type: 'http', url: 'https://example.com/mcp' },
    off: { command: 'x', disabled: true },
    boxed: { command: 'x', sandboxEnabled: true },
    line: { command: 'npx -y some-server' },
    odd: { command: 'x', args: 'not a list' },
    own: { command: 'npx', args: ['moorage', 'connect', '--config', 'mine.json'] },
  };
  const token = { type: 'sse', url: 'https://example.com/sse', headers: { authorization: 'Bearer k' } };
  const home = homeWith({ [VSCODE]: { inputs: [{ id: 'key' }], servers: { ...staying, ...pair, token } } });
  expect(home.init()).toMatch(/asks +stays: only VS Code can fill in/);
  const { moorage, ...rest } = home.read(VSCODE).servers;
  expect(rest).toEqual(staying);
  expect(serversBehind(moorage)).toMatchObject({ ...pair, token });
  expect(Object.keys(serversBehind(moorage))).toEqual(['a', 'b', 'token']);
});

test('a server keeps its name wherever a rule, a switch or a project uses it', () => {
  const servers = Object.fromEntries(['denied', 'off', 'shadowed'].map((name) => [name, { command: name }]));
  const home = homeWith({
    [CLAUDE]: { mcpServers: { ...pair, ...servers }, projects: { '/app': { disabledMcpServers: ['off'] } } },
    '.claude/settings.json': { permissions: { deny: ['mcp__denied__delete'] } },
    'project/.mcp.json': { mcpServers: { shadowed: { command: 'other' } } },
  });
  home.init();
  const entries = home.read(CLAUDE).mcpServers;
  expect(Object.keys(entries)).toEqual(['moorage', 'denied', 'off', 'shadowed']);
  expect(Object.keys(serversBehind(entries.moorage))).toEqual(['a', 'b']);
  expect(entries.off.args.at(-1)).toBe('off');
});

test("a client's own keys stay with the client", () => {
  const own = { cwd: 'tools', env_vars: ['KEY'], tool_timeout_sec: 600, disabled_tools: ['rm'] };
  const home = homeWith({
    [CODEX]:
      '[mcp_servers.a]\ncommand = "a"\ncwd = "tools"\nenv_vars = ["KEY"]\ntool_timeout_sec = 600\ndisabled_tools = ["rm"]',
  });
  home.init();
  const { a } = home.read(CODEX).mcp_servers;
  expect(a).toMatchObject(own);
  expect(serversBehind(a)).toEqual({ a: { command: 'a', args: [], env: {}, inheritEnv: true } });
});

test('--keep-names changes no name, and warns of none', () => {
  const home = homeWith({ [CURSOR]: { mcpServers: pair } });
  expect(home.init({ keepNames: true })).not.toContain('Warning');
  expect(Object.keys(home.read(CURSOR).mcpServers)).toEqual(['a', 'b']);
});

test.each([
  [DESKTOP, 'mcpServers', ['${SET}', '$SET', '$${SET}'], ['${SET}', '$SET', '$${SET}']],
  [
    CLAUDE,
    'mcpServers',
    ['${SET}', '${UNSET}', '${UNSET:-d}', '$SET', '${cwd}'],
    ['1', '${UNSET}', 'd', '$SET', '${cwd}'],
  ],
  [VSCODE, 'servers', ['a${env:SET}', 'a${env:UNSET}', '$SET'], ['a1', 'a', '$SET']],
  [GEMINI, 'mcpServers', ['a$SET', '${SET}', 'a$UNSET'], ['a1', '1', 'a']],
])('variables expand by the rules of %s', (file, section, values, expected) => {
  const home = homeWith({ [file]: { [section]: { a: { command: 'a', env: { ...values } } } } });
  home.init();
  expect(Object.values(serversBehind(home.read(file)[section].a, { SET: '1' }).a.env)).toEqual(expected);
});

test('a client that may hide its variables is asked for them, for the one server that uses them', () => {
  const uses = { command: 'x', args: ['${workspaceFolder}'], env: { TOKEN: '${env:KEY}' } };
  const home = homeWith({ [CURSOR]: { mcpServers: { ...pair, uses } } });
  home.init();
  const entries = home.read(CURSOR).mcpServers;
  expect(entries.moorage.env).toEqual({ MOORAGE_HOME: home.path('state') });
  expect(entries.uses.env).toMatchObject({ KEY: '${env:KEY}', MOORAGE_WORKSPACE: '${workspaceFolder}' });
  const filled = { KEY: 'k', MOORAGE_WORKSPACE: '/app' };
  expect(serversBehind(entries.uses, filled).uses).toMatchObject({ args: ['/app'], env: { TOKEN: 'k' } });
});

test('project servers stay with their project, and its files change only on request', () => {
  const shared = { mcpServers: { db: { command: 'db', env: { PASSWORD: 'hush' } } } };
  const home = homeWith({
    [CLAUDE]: { mcpServers: pair, projects: { '/app': { mcpServers: { a: { command: 'mine' } } } } },
    'project/.mcp.json': shared,
  });
  expect(home.init()).toContain('--project');
  expect(home.read('project/.mcp.json')).toEqual(shared);
  expect(home.init({ project: true })).toContain('Do not commit');
  updateOwnConfig();

  const { mcpServers, projects } = home.read(CLAUDE);
  expect(serversBehind(mcpServers.a).a.command).toBe('a');
  expect(serversBehind(projects['/app'].mcpServers.a).a.command).toBe('mine');
  expect(Object.keys(serversBehind(home.read('project/.mcp.json').mcpServers.db))).toEqual(['db']);
  expect(Object.keys(loadConfig(home.path('state/config.json')).mcpServers)).toEqual(['a', 'b']);

  const holders = Object.entries(home.snapshot()).filter(([, text]) => text.includes('hush'));
  expect(holders.map(([name]) => statSync(home.path(name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
});

test('a client that runs a bare "moorage connect" gains no servers', () => {
  const bare = { mcpServers: { pool: { command: 'moorage', args: ['connect'] } } };
  const home = homeWith({ [CURSOR]: bare, [DESKTOP]: { mcpServers: pair } });
  home.init();
  updateOwnConfig();
  expect(existsSync(home.path('state/config.json'))).toBe(false);
});

test('a later run adds new servers, also under a name that has moved', () => {
  const home = homeWith({ [CURSOR]: { mcpServers: { ...pair, moorage: { url: 'https://example.com' } } } });
  home.init();
  home.change(CURSOR, ({ mcpServers }) =>
    Object.assign(mcpServers, { a: { command: 'new' }, c: { command: 'c' } }),
  );
  home.init();
  const entries = home.read(CURSOR).mcpServers;
  expect(Object.keys(entries)).toEqual(['moorage-2', 'moorage', 'a']);
  expect(serversBehind(entries['moorage-2'])).toMatchObject({ ...pair, c: { command: 'c' } });
  expect(serversBehind(entries.a).a.command).toBe('new');
});

test('servers whose entry the user removed do not come back with a later run', () => {
  const home = homeWith({ [CURSOR]: { mcpServers: pair } });
  home.init();
  home.write(CURSOR, { mcpServers: { c: { command: 'c' }, d: { command: 'd' } } });
  home.init();
  expect(Object.keys(serversBehind(home.read(CURSOR).mcpServers.moorage))).toEqual(['c', 'd']);
});

test('a later run repairs the path of a Node that is gone', () => {
  const home = homeWith({ [CURSOR]: { mcpServers: pair } });
  home.init();
  const written = home.read(CURSOR);
  home.change(CURSOR, ({ mcpServers }) => Object.assign(mcpServers.moorage, { command: '/gone/node' }));
  home.init();
  expect(home.read(CURSOR)).toEqual(written);
});

test("Zed's nested form is kept, and so are a file's link and mode", () => {
  const nested = (path) => ({ command: { path, args: [] }, settings: {} });
  const home = homeWith({ 'dotfiles/zed.json': { context_servers: { a: nested('a'), b: nested('b') } } });
  mkdirSync(home.path('.config/zed'), { recursive: true });
  symlinkSync(home.path('dotfiles/zed.json'), home.path(ZED));
  chmodSync(home.path(ZED), 0o640);
  home.init();
  expect(serversBehind(home.read('dotfiles/zed.json').context_servers.moorage.command)).toMatchObject(pair);
  expect(lstatSync(home.path(ZED)).isSymbolicLink()).toBe(true);
  expect(statSync(home.path(ZED)).mode & 0o777).toBe(0o640);
});
