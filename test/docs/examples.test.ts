import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/fixture.js';
import { blocksOf, CHECKOUT, PAGES, tokensOf } from './manual.js';

const BIN = join(CHECKOUT, 'node_modules', '.bin');
const TIMEOUT = 180_000;

/** The pages whose examples run, with what they print. Those of all other pages are type-checked. */
const OUTPUT = {
  'README.md': [/^Echo: hello$/],
  'docs/gateway.md': [/^http:\/\/127\.0\.0\.1:\d+\/mcp\/everything$/],
  'docs/library.md': [
    /^\d+ Echo: hello$/,
    /^1\/2$/,
    /^2\/2$/,
    /text: 'Echo: hello'/,
    /file:\/\/\/srv\/jobs\/job-19/,
    /^CALL_TIMEOUT unknown$/,
    /^0 0 \[.*'idle'/,
  ],
};

/** What fragments take from the text around them. */
const CONTEXT = `
declare const pool: import('moorage').Pool;
declare const createPool: typeof import('moorage').createPool;
declare const mcpServers: import('moorage').Config['mcpServers'];
declare const MooragePlugin: typeof import('moorage/temporal').MooragePlugin;
declare const proxyServer: typeof import('moorage/temporal/workflow').proxyServer;
declare const bundleWorkflowCode: typeof import('@temporalio/worker').bundleWorkflowCode;
declare const TemporalMCPClient: typeof import('@temporalio/strands-agents').TemporalMCPClient;
declare const Tools: (props: { client: import('@modelcontextprotocol/client').Client; startedOver: boolean }) => null;
declare const model: import('@strands-agents/sdk').Model;
declare const chatId: string, token: string, workflowsPath: string;
declare namespace NodeJS { interface ProcessEnv { TICKETS_KEY: string } }
// Only examples/ installs these two, and test/system runs its programs.
declare module 'ai';
declare module '@ai-sdk/mcp';
`;

/** A folder in which this checkout and its development packages can be imported. */
function project() {
  const outer = scratch();
  symlinkSync(join(CHECKOUT, 'node_modules'), join(outer, 'node_modules'));
  const folder = join(outer, 'project');
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(CHECKOUT, join(folder, 'node_modules', 'moorage'));
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  return folder;
}

function run(cwd: string, command: string, ...args: string[]) {
  const env = { ...process.env, MOORAGE_HOME: join(cwd, 'home'), PATH: cwd + delimiter + process.env.PATH };
  return new Promise((resolve) => {
    execFile(command, args, { cwd, env, timeout: TIMEOUT }, (error, stdout) => resolve({ error, stdout }));
  });
}

/** Keeps `npx` off the network. test/system/install.test.ts uses the real one. */
const NPX = `#!/bin/sh
[ "$*" = '-y @modelcontextprotocol/server-everything' ] && exec '${BIN}/mcp-server-everything'
`;

test.for(Object.entries(OUTPUT))('the examples of %s run', { timeout: TIMEOUT }, async ([page, lines]) => {
  const folder = project();
  writeFileSync(join(folder, 'npx'), NPX, { mode: 0o755 });
  // A page's later examples use the pool of its first, before that is closed.
  const [first, ...later] = blocksOf(page, 'js');
  const close = first.lastIndexOf('\n');
  writeFileSync(join(folder, 'main.js'), [first.slice(0, close), ...later, first.slice(close)].join('\n'));

  const { error, stdout } = await run(folder, process.execPath, 'main.js');
  expect(error).toBeNull();
  for (const line of lines) expect(stdout).toMatch(new RegExp(line, 'm'));
});

/** A fragment may be the body of a function. */
function asModule(example: string): string {
  if (/^export /m.test(example)) return example;
  const imports = /^import .*$/gm;
  const head = example.match(imports) ?? [];
  return `${head.join('\n')}\nexport async function example(prompt = '') {\n${example.replace(imports, '')}\n}`;
}

test('the examples that are fragments, or need Temporal, a browser or a remote server, type-check', {
  timeout: TIMEOUT,
}, async () => {
  const folder = project();
  const files = PAGES.flatMap((page) =>
    tokensOf(page, 'code')
      .filter(({ lang }) => ['ts', 'tsx'].includes(lang) || (lang === 'js' && !(page in OUTPUT)))
      .map(({ lang, text }, index) => [`${basename(page, '.md')}-${index + 1}.${lang}`, asModule(text)]),
  );
  expect(files.length).toBeGreaterThan(10);
  const compilerOptions = {
    module: 'nodenext',
    target: 'es2023',
    jsx: 'react-jsx',
    types: ['node'],
    checkJs: true,
    strict: true,
    noImplicitAny: false,
    skipLibCheck: true,
    noEmit: true,
  };
  files.push(['context.d.ts', CONTEXT], ['tsconfig.json', JSON.stringify({ compilerOptions })]);
  for (const [name, text] of files) writeFileSync(join(folder, name), text);
  expect(await run(folder, join(BIN, 'tsc'))).toEqual({ error: null, stdout: '' });
});
