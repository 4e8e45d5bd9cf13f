import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { blocksOf, CHECKOUT } from '../docs/manual.js';
import { runCli, startDaemon } from '../support/cli.js';
import { FIXTURE, scratch, textOf } from '../support/fixture.js';
import { SDKS } from '../support/sdk-clients.js';

// Both ways start from the last commit, so that they show what a user gets and never touch this checkout's build.

/** Each way builds the package, a git URL first installs all its development packages, and even removing an install is slow. */
const PATIENCE_MS = 1_200_000;
vi.setConfig({ testTimeout: PATIENCE_MS, hookTimeout: PATIENCE_MS });

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));
const tool = (name: string) => join(CHECKOUT, 'node_modules', '.bin', name);

const { version, devDependencies } = readJson(CHECKOUT, 'package.json');
const TARBALL = `moorage-${version}.tgz`;
const EVERYTHING = '@modelcontextprotocol/server-everything';
const INSTALL = ['install', '--prefer-offline', '--no-audit', '--no-fund'];
const SERVERS = { mcpServers: { main: { command: process.execPath, args: [FIXTURE] } } };

const UNWANTED = /temporal|redis|valkey|react|mantine|supergateway|mcp-proxy|strands/;

/** Gives stdout. A failure shows both streams. */
function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  return new Promise((done, fail) => {
    execFile(command, args, { cwd, timeout: PATIENCE_MS }, (error, stdout) =>
      error ? fail(new Error(`${error.message}\n${stdout}`)) : done(stdout),
    );
  });
}

/** A user with nothing of Moorage's yet, whose `npx` cannot fetch a package. */
function newUser(cwd: string) {
  const home = scratch();
  const unset = ['MOORAGE_TOKEN', 'XDG_CONFIG_HOME', 'CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'npm_config_cache'];
  const env = {
    ...Object.fromEntries(unset.map((name) => [name, undefined])),
    HOME: home,
    MOORAGE_HOME: join(home, 'state'),
    npm_config_offline: 'true',
  };
  // Should a check fail, no daemon stays.
  onTestFinished(() => runCli(['stop', '--now'], { env }));
  return { cwd, env, catalog: true };
}

/** Serves as the README does, on a free port, and gives the text of one tool call. */
async function serveAndCall(user, args: string[], toolName: string, toolArgs = {}) {
  const daemon = await startDaemon(args, user);
  const token = (await runCli(['token'], user)).stdout.trim();
  const result = await (await daemon.connect('/mcp', token)).call(toolName, toolArgs);

  const page = await (await fetch(daemon.url)).text();
  const script = await fetch(new URL(/<script[^>]* src="(.+?)"/.exec(page)[1], daemon.url));
  expect([script.status, script.headers.get('content-type')]).toEqual([
    200,
    expect.stringMatching(/javascript/),
  ]);
  await script.arrayBuffer();

  expect((await runCli(['stop'], user)).code).toBe(0);
  expect((await daemon.exited).code).toBe(0);
  return textOf(result);
}

async function checkCommands(cwd: string, command: string[]) {
  const user = { ...newUser(cwd), command };
  writeFileSync(join(cwd, 'mcp.json'), JSON.stringify(SERVERS));
  expect(await serveAndCall(user, ['--config', 'mcp.json'], 'main__count')).toBe('1');

  const editorFile = join(user.env.HOME, '.cursor', 'mcp.json');
  mkdirSync(dirname(editorFile));
  writeFileSync(editorFile, JSON.stringify(SERVERS));
  expect(await runCli(['init', '--yes'], user)).toMatchObject({ code: 0 });
  const entry = readJson(editorFile).mcpServers.main;
  expect(entry.args).toContain('connect');
  const editor = await SDKS[0].connect(
    SDKS[0].stdio({ ...entry, cwd, env: { HOME: user.env.HOME, ...entry.env } }),
  );
  expect(textOf(await editor.call('count'))).toBe('1');
  await editor.client.close();
}

const PROGRAM = `
import { createPool } from 'moorage';
import { startGateway } from 'moorage/gateway';

const config = ${JSON.stringify(SERVERS)};
const gateway = await startGateway({ ...config, port: 0, auth: false, catalogFolder: false });
console.log((await fetch(gateway.url + '/healthz')).status);
await gateway.close();
// The pool is left open: once idle, it must let the program end.
console.log(JSON.stringify((await createPool(config).callTool('main', 'count', {})).content));
`;

async function checkLibrary(project: string) {
  writeFileSync(join(project, 'program.ts'), PROGRAM);
  const types = ['--types', 'node', '--typeRoots', join(CHECKOUT, 'node_modules', '@types')];
  await run(project, tool('tsc'), '--strict', '--module', 'nodenext', ...types, 'program.ts');
  expect(await run(project, process.execPath, 'program.js')).toBe('200\n[{"type":"text","text":"1"}]\n');

  // The example's npx then finds the version that the other tests use.
  await run(project, 'npm', ...INSTALL, `${EVERYTHING}@${devDependencies[EVERYTHING]}`);
  const examples = blocksOf('README.md', 'js');
  expect(examples).toHaveLength(1);
  writeFileSync(join(project, 'example.js'), examples[0]);
  expect(await run(project, process.execPath, 'example.js')).toBe('Echo: hello\n');
}

/** Lints the files as they were installed. */
async function checkPackage(project: string) {
  const folder = scratch();
  cpSync(join(project, 'node_modules', 'moorage'), join(folder, 'package'), { recursive: true });
  await run(folder, 'tar', '-czf', TARBALL, '--exclude', 'node_modules', 'package');
  expect(await run(folder, tool('publint'), 'run', TARBALL, '--strict')).toContain('All good');
  await run(folder, tool('attw'), TARBALL, '--profile', 'esm-only', '--no-definitely-typed');
}

async function checkInstall(source: string) {
  const project = scratch();
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  await run(project, 'npm', ...INSTALL, source);

  const installed = Object.keys(readJson(project, 'node_modules', '.package-lock.json').packages);
  expect(installed).toContain('node_modules/undici');
  expect(installed.filter((path) => UNWANTED.test(path))).toEqual([]);

  await checkPackage(project);
  await checkCommands(project, ['npx', 'moorage']);
  await checkLibrary(project);
}

test("the README's commands are the ones that these tests run", () => {
  expect(blocksOf('README.md', 'sh').join('\n').split('\n')).toEqual([
    'npm ci && node dist/cli/main.js serve -- npx mcp-server-everything',
    'npm test',
    'npm pack',
    `npm install --global ./${TARBALL}`,
    'moorage serve --config mcp.json',
    'moorage init',
  ]);
});

test('the README holds in a clone, and for its tarball in a project and installed globally', async () => {
  const clone = scratch();
  await run(clone, 'git', 'clone', CHECKOUT, '.');
  // With the build that packing runs, this stands for `npm ci`.
  symlinkSync(join(CHECKOUT, 'node_modules'), join(clone, 'node_modules'));
  await run(clone, 'npm', 'pack');

  const user = { ...newUser(clone), command: ['node', 'dist/cli/main.js'] };
  const everything = ['--', 'npx', 'mcp-server-everything'];
  expect(await serveAndCall(user, everything, 'echo', { message: 'hello' })).toBe('Echo: hello');

  await checkInstall(resolve(clone, TARBALL));

  const prefix = scratch();
  await run(clone, 'npm', ...INSTALL, '--global', '--prefix', prefix, `./${TARBALL}`);
  await checkCommands(scratch(), [join(prefix, 'bin', 'moorage')]);
});

test('the README holds for an install from a git URL', async () => {
  await checkInstall(`git+${pathToFileURL(resolve(CHECKOUT)).href}`);
});
