import { describe, expect, test } from 'vitest';
import { configFile, runCli, startDaemon } from '../support/cli.js';
import { FIXTURE, fixture, jsonOf, textOf } from '../support/fixture.js';
import { gatewayWithFixture, TOKEN } from '../support/gateway.js';
import { HttpClient, initialize } from '../support/http-client.js';

const COMMAND = ['--', process.execPath, FIXTURE];

test('a command needs no config, and gets its arguments and only the variables that were named', async () => {
  const env = { PASSED: 'on', WITHHELD: 'secret' };
  const args = ['-e', 'PASSED', '-e', 'SET=a=b', ...COMMAND, '--page-size', '2'];
  const { connect, url, output } = await startDaemon(args, { env });
  expect(output.stdout).toContain(`${url}/mcp\n`);
  const client = await connect('/mcp');
  expect((await client.request('tools/list')).result.tools).toHaveLength(2);
  const seen = jsonOf(await client.call('inspect')).env;
  expect([seen.PASSED, seen.SET, seen.WITHHELD]).toEqual(['on', 'a=b', undefined]);
});

test("the banner gives each server's URL or why it cannot run, and how to send the token", async () => {
  const mcpServers = { good: fixture().config, missing: { command: 'no-such-command' } };
  const { url, output, connect } = await startDaemon(['--config', configFile({ mcpServers })]);
  expect(output.stdout).toContain(`${url}/mcp/good\n`);
  expect(output.stdout).toMatch(/missing +unavailable: .*no-such-command/);
  expect(output.stdout).toMatch(/Authorization: Bearer TOKEN.*MOORAGE_TOKEN/s);
  expect(textOf(await (await connect('/mcp/good')).call('count'))).toBe('1');
  await expect(connect('/mcp/missing')).rejects.toThrow(/no-such-command/);
});

test('--no-auth lets a client in without a token, and says so', async () => {
  const { url, output } = await startDaemon(['--no-auth', ...COMMAND]);
  expect(output.stdout).toContain('No token is needed');
  expect(textOf(await (await new HttpClient(`${url}/mcp`, undefined).handshake()).call('count'))).toBe('1');
});

test('no token and no session id is printed, logged or given to a server', async () => {
  const daemon = await startDaemon(['--log-level', 'debug', '--inherit-env', ...COMMAND]);
  const client = await daemon.connect(`/mcp?token=${TOKEN}`);
  const refused = await new HttpClient(`${daemon.url}/mcp`, 'mistyped-secret').post(initialize()).done;
  const { env } = jsonOf(await client.call('inspect'));
  await client.call('crash').catch(() => {});
  daemon.child.kill('SIGTERM');
  const { stdout, stderr } = await daemon.exited;
  expect(daemon.logs().map(({ msg }) => msg)).toEqual(
    expect.arrayContaining(['session.opened', 'server.log', 'connection.closed', 'session.closed']),
  );
  const everything = [stdout, stderr, refused.text, JSON.stringify(env)].join();
  for (const secret of [TOKEN, 'mistyped-secret', client.sessionId]) expect(everything).not.toContain(secret);
});

describe('it does not start, and says what to do, given', () => {
  async function refusal(args: string[], exitCode = 2) {
    const { code, stdout, stderr } = await runCli(['serve', ...args]);
    expect([code, stdout]).toEqual([exitCode, '']);
    expect(stderr).not.toMatch(/^ +at /m);
    return stderr;
  }

  test('a wrong config', async () => {
    const file = configFile('{ "mcpServers": { "a": {\n  "command": "node",\n  "idleTimeout": "soon"\n} } }');
    const message = await refusal(['--config', file]);
    expect(message).toContain(`${file}:3`);
    expect(message).toContain('idleTimeout');
  });

  test('a busy port', async () => {
    const { port } = new URL((await gatewayWithFixture()).gateway.url);
    expect(await refusal(['--port', port, ...COMMAND], 1)).toMatch(
      new RegExp(`Port ${port} .*in use.*--port`),
    );
  });

  test.each([
    ['a missing command', ['--', 'no-such-command'], /no-such-command.*PATH/],
    ['a command in quotes', ['--', 'node server.js'], /without quotes/],
    ["a command's options without --", ['npx', '-y', 'some-server'], /put -- before/],
    ['a config in place of a command', ['mcp.json'], /--config mcp\.json/],
    ['a missing config', ['--config', 'no-such-file.json'], /no-such-file\.json/],
    ['nothing to serve', [], /--config FILE.*-- COMMAND/],
    ['a config and a command', ['--config', 'mcp.json', ...COMMAND], /not both/],
    ['a bad port', ['--port', '65536', ...COMMAND], /0 to 65535/],
    ['--no-auth off loopback', ['--no-auth', '--host', '0.0.0.0', ...COMMAND], /--no-auth.*127\.0\.0\.1/],
  ])('%s', async (_, args, remedy) => {
    expect(await refusal(args)).toMatch(remedy);
  });
});
