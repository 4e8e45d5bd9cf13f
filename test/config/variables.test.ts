import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { load, loadServer } from './files.js';

const env = { KEY: 'k', EMPTY: '', NESTED: `\${KEY} $&`, word: 'w' };
const gemini = { env, name: '.gemini/settings.json' };

test.each([
  [`\${KEY}-\${env:KEY}`, 'k-k'],
  [`\${EMPTY}`, ''],
  [`\${EMPTY:-d}`, 'd'],
  [`\${UNSET:-}`, ''],
  [`\${UNSET:-\${KEY}/x}`, 'k/x'],
  [`\${NESTED}`, `\${KEY} $&`],
  [`$\${KEY}`, `\${KEY}`],
  [`\${userHome}`, homedir()],
  [`\${a%.txt} \${1}`, `\${a%.txt} \${1}`],
  ['pa$word$$', 'pa$word$$'],
  ['$ECRET', '$ECRET'],
  ['$KEY', 'k'],
])('the value %s becomes %s', (template, value) => {
  expect(loadServer({ command: 'x', env: { V: template } }, { env }).target.env.V).toBe(value);
});

test("only Gemini's files expand a bare name inside text", () => {
  const entry = { command: 'x', args: ['--key=$KEY', 'a$unset'] };
  expect(loadServer(entry, gemini).target.args).toEqual(['--key=k', 'a$unset']);
  expect(loadServer(entry, { env }).target.args).toEqual(entry.args);
  expect(
    load({ mcpServers: { a: { command: 'x', env: { A: '$UNSET' } } } }, gemini).unavailable,
  ).toHaveLength(1);
});

test('a shell script keeps the variables that the shell will set', () => {
  const script = `for f in *; do echo $f \${f} $1 \${word}; done`;
  const entry = { command: '/bin/sh', args: ['-c', `${script} \${KEY}`], env: { word: 'own' } };
  expect(loadServer(entry, { env }).target.args[1]).toBe(`${script} k`);
});

test("an argument may name a variable of the entry's own env", () => {
  const entry = { command: 'mcp-remote', args: [`Authorization:\${AUTH}`], env: { AUTH: 'Bearer t' } };
  expect(loadServer(entry).target.args).toEqual(entry.args);
});

test('~ is the home folder in command and cwd', () => {
  expect(loadServer({ command: '~/bin/x', cwd: '~' }).target).toMatchObject({
    command: join(homedir(), 'bin/x'),
    cwd: homedir(),
  });
});

test('what cannot be filled in disables only its own server', () => {
  const { servers, unavailable } = load({
    servers: {
      unset: { command: 'x', args: [`\${toString}`], env: { A: `\${env:MISSING}` } },
      fine: { command: 'x' },
      input: { url: `\${input:site-url}` },
      pasted: { url: 'http://localhost/', bearer_token_env_var: 'ghp_hunter2' },
    },
  });
  expect(servers.map(({ name }) => name)).toEqual(['fine']);
  expect(unavailable).toEqual([
    { name: 'unset', reason: expect.stringMatching(/env\.A needs .* MISSING, which is not set.*args\[0\]/) },
    { name: 'input', reason: expect.stringContaining(`url uses \${input:site-url}`) },
    { name: 'pasted', reason: expect.not.stringContaining('hunter2') },
  ]);
});
