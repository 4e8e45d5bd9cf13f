import { getEventListeners } from 'node:events';
import { describe, expect, test } from 'vitest';
import { createPool, MoorageError, ServerError, ServerExitError } from '../../src/index.js';
import { jsonOf, textOf } from '../support/fixture.js';
import { failureOf, poolFor, setUp } from './harness.js';

const NEVER = { name: 'never' };

describe('errors', () => {
  test('bad input is refused before anything starts', async () => {
    expect(() => createPool({ mcpServers: { main: {} } })).toThrow(
      expect.objectContaining({ code: 'CONFIG_INVALID' }),
    );
    const { pool, call, stats } = setUp({ maxMessageBytes: 2000 });
    for (const [code, attempt] of [
      ['UNKNOWN_SERVER', () => pool.callTool('mian', 'echo')],
      ['INVALID_ARGUMENT', () => call('echo', {}, { scope: '' })],
      ['INVALID_ARGUMENT', () => call('echo', {}, { scope: null })],
      ['INVALID_ARGUMENT', () => call('echo', {}, { timeout: -1 })],
      ['INVALID_ARGUMENT', () => pool.listTools('main', { timeout: 'soon' })],
      ['INVALID_ARGUMENT', () => call('echo', { n: 1n })],
      ['INVALID_ARGUMENT', () => pool.request('main', 'ping', [])],
      ['INVALID_ARGUMENT', () => pool.callTool('main', { name: 'echo' })],
      ['INVALID_ARGUMENT', () => call('echo', {}, { signal: new AbortController() })],
      ['INVALID_ARGUMENT', () => pool.acquire('main', { signal: new AbortController() })],
      ['CANCELLED', () => call('echo', {}, { signal: AbortSignal.abort() })],
      ['MESSAGE_TOO_LARGE', () => call('echo', { text: 'x'.repeat(2000) })],
    ]) {
      const error = await failureOf(attempt());
      expect(error).toBeInstanceOf(MoorageError);
      expect(error).toMatchObject({ code, outcome: 'not-sent' });
    }
    expect(stats().connections).toEqual([]);
  });

  test('a misspelt option is refused, and named', async () => {
    const { pool, call, stats } = setUp();
    const options = { timeoutMs: 5 };
    const words = /no option "timeoutMs".* timeout /;
    await expect(call('echo', {}, options)).rejects.toThrow(words);
    await expect(pool.listTools('main', options)).rejects.toThrow(words);
    await expect(pool.acquire('main', options)).rejects.toThrow(words);
    expect(() => pool.transport('main', options)).toThrow(words);
    expect(stats().connections).toEqual([]);
  });

  test("promise 1: one call's error, or its bad or oversized answer, leaves a sibling running", async () => {
    const { call, server } = setUp({ maxMessageBytes: 10_000 });
    const sibling = call('wait', { name: 'gate' });
    const error = await failureOf(call('fail'));
    expect(error).toBeInstanceOf(ServerError);
    expect(error).toMatchObject({ code: 'SERVER_ERROR', rpcCode: -32602, outcome: 'answered' });
    const tooLarge = await failureOf(call('big', { bytes: 10_000 }));
    expect(tooLarge).toMatchObject({ code: 'MESSAGE_TOO_LARGE', outcome: 'answered' });
    const broken = await failureOf(call('raw', { pieces: ['{"jsonrpc":"2.0","id":$ID,"result":{oops}}\n'] }));
    expect(broken).toMatchObject({ code: 'BAD_RESPONSE', outcome: 'answered' });
    await call('open', { name: 'gate' });
    expect([jsonOf(await sibling).pid]).toEqual(server.pids());
  });

  test.each([
    '{"jsonrpc": "2.0", "id": $ID, "error": {"code": 1, "message": "x", "data": NaN}}',
    '{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"text":"cut off',
    '{"jsonrpc":"2.0","id":$ID}',
  ])('promise 5: the unreadable answer %s fails its call at once', async (line) => {
    const error = await failureOf(setUp().call('raw', { pieces: [`${line}\n`] }, { timeout: '10s' }));
    expect(error).toMatchObject({ code: 'BAD_RESPONSE', outcome: 'answered' });
  });

  test('noise that only has an id and a result ends no call', async () => {
    const pieces = ['{"id":$ID,"result":"noise"}\n', '{"jsonrpc":"2.0","id":$ID,"result":{}}\n'];
    expect(await setUp().call('raw', { pieces })).toEqual({});
  });

  test('promise 4: a death gives the exit code and the reason, and nothing is sent again', async () => {
    const { call, stats, server } = setUp();
    const error = await failureOf(call('crash'));
    expect(error).toBeInstanceOf(ServerExitError);
    expect(error).toMatchObject({ code: 'SERVER_EXITED', outcome: 'unknown', exitCode: 7 });
    for (const text of [error.stderr, error.message, stats().lastError.message])
      expect(text).toContain('out of cheese');
    await call('echo');
    expect(server.calls('crash')).toHaveLength(1);
  });

  test('a server that exits at every start gives its reason, and its restarts back off', async () => {
    const { call, eventsOf } = setUp({ flags: ['--exit-at-start', 'no licence'] });
    for (let n = 0; n < 20; n++) {
      const error = await failureOf(call('echo'));
      expect(error).toMatchObject({ code: 'START_FAILED', outcome: 'not-sent', exitCode: 3 });
      expect(error.message).toContain('no licence');
    }
    expect(eventsOf('connection.opened').length).toBeLessThan(10);
  });

  test('a missing command and a silent start each name their cause', async () => {
    const { pool } = poolFor({
      missing: { command: 'moorage-no-such-command' },
      silent: { command: process.execPath, args: ['-e', 'process.stdin.resume()'], startTimeout: 50 },
    });
    const [missing, silent] = await Promise.all(
      ['missing', 'silent'].map((name) => failureOf(pool.listTools(name))),
    );
    expect([missing.code, silent.code]).toEqual(['START_FAILED', 'START_TIMEOUT']);
    expect(missing.message).toContain('moorage-no-such-command');
    expect(silent.message).toContain('startTimeout (50ms)');
  });

  test('a wait at a cap names the cap', async () => {
    const { call } = setUp({ maxConcurrency: 1, maxConnections: 1, acquireTimeout: 20 });
    call('wait', NEVER).catch(() => {});
    const errors = await Promise.all([call('echo'), call('echo', {}, { scope: 'a' })].map(failureOf));
    for (const error of errors) expect(error).toMatchObject({ code: 'ACQUIRE_TIMEOUT', outcome: 'not-sent' });
    expect(errors.map(({ message }) => /max\w+/.exec(message)[0])).toEqual([
      'maxConcurrency',
      'maxConnections',
    ]);
  });
});

describe('cancelling', () => {
  test('reaches the server for a running call, and a waiting one is never sent', async () => {
    const { call, started, sent, server } = setUp({ maxConcurrency: 1 });
    const controller = new AbortController();
    const { signal } = controller;
    const failures = Array.from({ length: 20 }, () => failureOf(call('wait', NEVER, { signal })));
    await started('wait');
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
    const cause = new Error('enough');
    controller.abort(cause);
    const [running, ...waiting] = await Promise.all(failures);
    expect(running).toMatchObject({ code: 'CANCELLED', outcome: 'unknown', cause });
    for (const error of waiting) expect(error).toMatchObject({ code: 'CANCELLED', outcome: 'not-sent' });
    await call('echo');
    expect(sent('notifications/cancelled').map(({ params }) => params)).toEqual(
      server.calls('wait').map(({ id }) => ({ requestId: id, reason: 'enough' })),
    );
  });

  test('timeout covers the wait and replaces callTimeout, which covers only the call', async () => {
    const { call, sent } = setUp({ callTimeout: 30 });
    const early = await failureOf(call('wait', NEVER, { timeout: 1 }));
    expect(early).toMatchObject({ code: 'CALL_TIMEOUT', outcome: 'not-sent' });
    const patient = [0, '1m'].map((timeout) => call('sleep', { ms: 100 }, { timeout }));
    const late = await failureOf(call('wait', NEVER));
    expect(late).toMatchObject({ code: 'CALL_TIMEOUT', outcome: 'unknown' });
    expect(late.message).toContain('callTimeout (30ms)');
    await Promise.all(patient);
    await expect.poll(() => sent('notifications/cancelled')).toHaveLength(1);
  });
});

test('progress reaches its own call, in order and before the result', async () => {
  const { call } = setUp();
  const run = async (steps) => {
    const heard = [];
    await call('progress', { steps, ms: 1 }, { onProgress: (progress) => heard.push(progress) });
    return heard;
  };
  expect(await Promise.all([run(2), run(3)])).toEqual([
    [1, 2].map((progress) => ({ progress, total: 2 })),
    [1, 2, 3].map((progress) => ({ progress, total: 3 })),
  ]);
});

describe('framing', () => {
  test('noise on stdout, CRLF and 5 MB of stderr disturb no call', async () => {
    const { call, eventsOf } = setUp();
    const answer = '{"jsonrpc":"2.0","id":$ID,"result":{"ok":true}}\r\n';
    expect(await call('raw', { pieces: ['Welcome!\n\n{"log":1}\n', answer] })).toEqual({ ok: true });
    expect(textOf(await call('stderr', { bytes: 5_000_000 }))).toBe('written');
    const noise = eventsOf('server.log').filter(({ source }) => source === 'stdout');
    expect(noise.map(({ line }) => line)).toEqual(['Welcome!', '{"log":1}']);
    expect((await failureOf(call('crash'))).stderr.length).toBeLessThan(100_000);
  });

  test('promise 6: unknown methods and fields pass, and any text however it is split', async () => {
    const { pool, call } = setUp();
    const params = { 'x-new': [null, { id: 1 }], text: 'é🦀\u2028\n\ud800', _meta: { trace: 'a' } };
    expect(await pool.request('main', 'vendor/echo', params)).toEqual(params);
    const bytes = [...Buffer.from('é漢🦀')].map((byte) => [byte]);
    const pieces = ['{"jsonrpc":"2.0","id":$ID,"result":{"text":"', ...bytes, '"}}\n'];
    expect(await call('raw', { pieces })).toEqual({ text: 'é漢🦀' });
  });

  test('promise 6: long and short requests keep their order and their text', async () => {
    const { pool, server } = setUp();
    const sent = [1, 40_000, 2, 90_000].map((count) => ({ text: 'é🦀"\n'.repeat(count) }));
    expect(await Promise.all(sent.map((params) => pool.request('main', 'vendor/echo', params)))).toEqual(
      sent,
    );
    const echoes = server.received().filter(({ method }) => method === 'vendor/echo');
    expect(echoes.map(({ params }) => params)).toEqual(sent);
  });

  test('a key that a server could read in place of another is refused', async () => {
    const { pool } = setUp();
    await expect(pool.request('main', 'tools/call', { name: 'echo', Name: 'crash' })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining('"Name"'),
    });
  });
});

test('includeTools and excludeTools hide a tool from lists and calls, on every way in', async () => {
  const { pool, call, connect, server } = setUp({
    includeTools: ['echo', 'count', 'crash'],
    excludeTools: ['crash'],
    flags: ['--page-size', '4'],
  });
  const lease = await pool.acquire('main');
  const client = await connect();
  for (const tools of [await pool.listTools('main'), await lease.listTools()])
    expect(tools.map(({ name }) => name)).toEqual(['echo', 'count']);
  expect((await client.request('tools/list')).tools.map(({ name }) => name)).toEqual(['echo']);
  for (const attempt of [call, (name) => lease.callTool(name), client.call]) {
    for (const name of ['crash', 'inspect']) await expect(attempt(name)).rejects.toThrow('Unknown tool');
    expect(textOf(await attempt('echo'))).toBe('');
  }
  expect([...server.calls('crash'), ...server.calls('inspect')]).toEqual([]);
});
