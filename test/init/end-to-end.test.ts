// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are config variables
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { FIXTURE, jsonOf } from '../support/fixture.js';
import { SDKS } from '../support/sdk-clients.js';
import { CLAUDE, CODEX, CURSOR, homeWith, MAIN } from './home.js';

const server = (env) => ({ command: process.execPath, args: [FIXTURE], env });

/** Starts an entry as a desktop program would: with no MOORAGE_HOME, and no Node on its PATH. */
function start(home, { command, args, env }, sdk, clientEnv = {}) {
  const all = { HOME: home.env.HOME, PATH: '/usr/bin:/bin', ...clientEnv, ...env };
  return sdk.connect(sdk.stdio({ command, args, cwd: home.project, env: all }));
}

test('init, real clients on the rewritten configs, and undo', async () => {
  const home = homeWith({
    [CLAUDE]: {
      mcpServers: { notes: server({ WHO: 'claude', KEY: '${API_KEY}' }), mail: server({ WHO: 'mail' }) },
    },
    [CODEX]: `# Mine\n${stringify({ mcp_servers: { notes: server({ WHO: 'codex', KEY: '${API_KEY}' }) } })}`,
  });
  onTestFinished(() => home.run(['stop']));
  const before = home.snapshot();

  const first = await home.run(['init', '--yes']);
  expect(first).toMatchObject({ code: 0, output: expect.stringContaining('saved approvals') });
  const after = home.snapshot();
  expect((await home.run(['init', '--yes'])).output).toContain('Nothing to change.');
  expect(home.snapshot()).toEqual(after);

  const claude = await start(home, home.read(CLAUDE).mcpServers.moorage, SDKS[0], {
    API_KEY: 'k1',
    AMBIENT: 'yes',
  });
  const { tools } = await claude.request('tools/list');
  expect(new Set(tools.map(({ name }) => name.split('__')[0]))).toEqual(new Set(['notes', 'mail']));
  expect(jsonOf(await claude.call('notes__inspect')).env).toMatchObject({
    WHO: 'claude',
    KEY: 'k1',
    AMBIENT: 'yes',
  });

  const codex = await start(home, home.read(CODEX).mcp_servers.notes, SDKS[1], { API_KEY: 'k2' });
  const { env } = jsonOf(await codex.call('inspect'));
  expect(env).toMatchObject({ WHO: 'codex', KEY: '${API_KEY}' });
  expect(env).not.toHaveProperty('AMBIENT');

  expect((await home.run(['call', 'notes-2', 'inspect'])).output).toContain('codex');

  expect((await home.run(['init', '--undo', '--yes'])).code).toBe(0);
  expect(home.snapshot()).toMatchObject(before);
  expect(readdirSync(home.path('state/clients'))).toEqual([]);
  expect(existsSync(home.path('state/config.json'))).toBe(false);
});

test('nothing is written without consent', async () => {
  const home = homeWith({ [CURSOR]: { mcpServers: { notes: server({ KEY: 'hush' }) } } });
  const before = home.snapshot();
  const [unasked, dry, unknown] = await Promise.all(
    [['init'], ['init', '--dry-run', '--yes'], ['init', 'emacs']].map((args) => home.run(args)),
  );
  expect(unasked).toMatchObject({ code: 2, output: expect.stringContaining('Add --yes') });
  expect(dry).toMatchObject({ code: 0, output: expect.stringMatching(/notes +moves/) });
  expect(dry.output).not.toContain('hush');
  expect(unknown).toMatchObject({ code: 2, output: expect.stringContaining('The clients are') });
  expect(home.snapshot()).toEqual(before);
});

test("a broken file is named and left, and another client's still changes", async () => {
  const home = homeWith({ [CLAUDE]: '{ "mcpServers": ', [CURSOR]: { mcpServers: { notes: server({}) } } });
  const { code, output } = await home.run(['init', '--yes']);
  expect([code, output]).toEqual([1, expect.stringMatching(/\.claude\.json:1:\d+: Invalid JSON/)]);
  expect(home.text(CLAUDE)).toBe('{ "mcpServers": ');
  expect(home.read(CURSOR).mcpServers.notes.args).toContain('connect');
});

test("what npx installed still runs once npx's cache is gone", async () => {
  const home = homeWith({ [CURSOR]: { mcpServers: { notes: server({ WHO: 'cursor' }) } } });
  onTestFinished(() => home.run(['stop']));
  const checkout = join(MAIN, '../../..');
  const installed = home.path('.npm/_npx/0a1b/node_modules/moorage');
  mkdirSync(installed, { recursive: true });
  const filter = (path) => !/\.d\.ts$|dist[\\/]console/.test(path);
  for (const part of ['dist', 'package.json'])
    cpSync(join(checkout, part), join(installed, part), { recursive: true, filter });
  symlinkSync(join(checkout, 'node_modules'), join(installed, 'node_modules'));

  expect((await home.run(['init', '--yes'], join(installed, 'dist/cli/main.js'))).code).toBe(0);
  rmSync(home.path('.npm'), { recursive: true });
  const client = await start(home, home.read(CURSOR).mcpServers.notes, SDKS[0]);
  expect(jsonOf(await client.call('inspect')).env.WHO).toBe('cursor');
});
