import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { daemonFor, runCli } from '../support/cli.js';
import { fixture, scratch, textOf } from '../support/fixture.js';

const homeAt = (MOORAGE_HOME: string) => ({ env: { MOORAGE_HOME, MOORAGE_TOKEN: undefined } });
const modeOf = (path: string) => statSync(path).mode & 0o777;

test('first runs that race agree on one token, which only its owner can read', async () => {
  const home = join(scratch(), 'new', 'home');
  const printing = Array.from({ length: 5 }, () => runCli(['token'], homeAt(home)));
  const daemon = await daemonFor(fixture().config, homeAt(home));
  const printed = new Set((await Promise.all(printing)).map(({ stdout }) => stdout));
  expect([...printed]).toEqual([expect.stringMatching(/^[\w-]{43}\n$/)]);
  // The daemon's sockets are there too, unless their paths would be too long.
  expect(readdirSync(home).filter((name) => !/^(api|connect)\.sock$/.test(name))).toEqual(['token.json']);
  expect([modeOf(home), modeOf(join(home, 'token.json'))]).toEqual([0o700, 0o600]);

  const token = [...printed][0].trim();
  expect(textOf(await (await daemon.connect('/mcp/main', token)).call('count'))).toBe('1');
  expect(daemon.output.stdout).toContain('moorage token');
  expect(JSON.stringify(daemon.output)).not.toContain(token);
});

test('MOORAGE_TOKEN comes first, and is not stored', async () => {
  const home = scratch();
  const { stdout } = await runCli(['token'], { env: { MOORAGE_HOME: home, MOORAGE_TOKEN: 'given\n' } });
  expect([stdout, readdirSync(home)]).toEqual(['given\n', []]);
});

test('a damaged token file is named, but not quoted', async () => {
  const home = scratch();
  writeFileSync(join(home, 'token.json'), 'half-a-secret');
  const { code, stderr } = await runCli(['token'], homeAt(home));
  expect([code, stderr]).toEqual([2, expect.stringMatching(/token\.json.*Delete it/)]);
  expect(stderr).not.toContain('half-a');
});

test('a state folder that cannot be made is explained', async () => {
  const file = join(scratch(), 'file');
  writeFileSync(file, '');
  const { code, stderr } = await runCli(['token'], homeAt(join(file, 'home')));
  expect([code, stderr]).toEqual([2, expect.stringMatching(/MOORAGE_HOME.*MOORAGE_TOKEN/)]);
});
