import { execFile } from 'node:child_process';
import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { startDaemon } from '../support/cli.js';
import { FIXTURE, scratch, textOf } from '../support/fixture.js';

// Both ways start from the last commit, so that they show what a user gets and never touch this checkout's build.
const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

const run = async (cwd: string, command: string, ...args: string[]) =>
  (await promisify(execFile)(command, args, { cwd })).stdout;

async function tarball() {
  const clone = scratch();
  await run(clone, 'git', 'clone', CHECKOUT, '.');
  symlinkSync(join(CHECKOUT, 'node_modules'), join(clone, 'node_modules'));
  await run(clone, 'npm', 'pack');
  return join(clone, readdirSync(clone).find((name) => name.endsWith('.tgz')) as string);
}

const PROGRAM = `
import { createPool } from 'moorage';
import { startGateway } from 'moorage/gateway';

const mcpServers = { main: { command: ${JSON.stringify(process.execPath)}, args: [${JSON.stringify(FIXTURE)}] } };
const gateway = await startGateway({ mcpServers, port: 0, auth: false });
console.log((await fetch(gateway.url + '/healthz')).status);
await gateway.close();
// The pool is left open: once idle, it must let the program end.
console.log(JSON.stringify((await createPool({ mcpServers }).callTool('main', 'count', {})).content));
`;

test.each([
  ['npm pack', tarball],
  ['a git URL', async () => `git+${pathToFileURL(CHECKOUT).href.replace(/\/$/, '')}`],
])('installed from %s, the command, the library and its types work', async (_, source) => {
  const project = scratch();
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  await run(project, 'npm', 'install', '--prefer-offline', '--no-audit', await source());

  const command = [join(project, 'node_modules', '.bin', 'moorage')];
  const daemon = await startDaemon(['--', process.execPath, FIXTURE], { command });
  expect(textOf(await (await daemon.connect('/mcp')).call('count'))).toBe('1');

  writeFileSync(join(project, 'program.ts'), PROGRAM);
  const tools = join(CHECKOUT, 'node_modules');
  const types = ['--types', 'node', '--typeRoots', join(tools, '@types')];
  await run(project, join(tools, '.bin', 'tsc'), '--strict', '--module', 'nodenext', ...types, 'program.ts');
  expect(await run(project, process.execPath, 'program.js')).toBe('200\n[{"type":"text","text":"1"}]\n');
});
