import { describe, expect, test } from 'vitest';
import { failureOf } from '../library/harness.js';
import { textOf } from '../support/fixture.js';
import { gatewayFor } from '../support/gateway.js';
import { poolAt, said, scripted } from './scripted.js';
import { oldSseServer } from './sdk-servers.js';

const TEN = Array.from({ length: 10 }, (_, index) => `call ${index}`);
const logLine = (data) => ({ method: 'notifications/message', params: { level: 'info', data } });

/** A server that records the calls that it runs. */
async function recording(script = {}) {
  const ran = [];
  const record = (visit, answer) => {
    ran.push(visit.message.params.arguments.text);
    answer();
  };
  return { ran, ...(await scripted({ 'tools/call': record, ...script })) };
}

describe('a server that has forgotten its session', () => {
  test.each([
    ['the library', async (url) => poolAt(url).call],
    [
      'the gateway',
      async (url) => {
        const client = await (await gatewayFor({ main: { url, mode: 'shared' } })).connect();
        return (args) => client.call('work', args);
      },
    ],
  ])('promise 4: ten calls through %s make one new handshake, and each runs once', async (_, open) => {
    const server = await recording();
    const call = await open(server.url);
    await call({ text: 'before' });
    server.sessions.clear();
    expect((await Promise.all(TEN.map((text) => call({ text })))).map(textOf)).toEqual(TEN);
    expect(server.ran.toSorted()).toEqual(['before', ...TEN]);
    expect(server.seen('initialize')).toHaveLength(2);
  });

  test('promise 5: a scope with private state is told once', async () => {
    const server = await recording();
    const { call } = poolAt(server.url);
    await call({ text: 'a' }, { scope: 's' });
    server.sessions.clear();
    expect(await failureOf(call({ text: 'b' }, { scope: 's' }))).toMatchObject({ code: 'STATE_LOST' });
    await call({ text: 'c' }, { scope: 's' });
    expect(server.ran).toEqual(['a', 'c']);
  });

  test('promise 1: a call that is still running finishes', async () => {
    const held = [];
    const server = await scripted({ 'tools/call': (_, answer) => held.push(answer) === 1 || answer() });
    const { call } = poolAt(server.url);
    const slow = call({ text: 'slow' });
    await expect.poll(() => held.length).toBe(1);
    server.sessions.clear();
    await call();
    held[0]();
    expect(textOf(await slow)).toBe('slow');
  });

  test('is not followed for ever', async () => {
    const server = await scripted({ 'tools/call': (visit) => visit.status(404) });
    const error = await failureOf(poolAt(server.url).call());
    expect(error).toMatchObject({ code: 'REMOTE_SESSION_EXPIRED', outcome: 'not-sent' });
    expect(server.seen('tools/call')).toHaveLength(3);
  });

  test('may say so with a 400 that names the session, as the SDK examples do', async () => {
    const error = { code: -32000, message: 'Bad Request: No valid session ID provided' };
    const server = await recording({
      any(visit, serve) {
        const id = visit.headers['mcp-session-id'];
        if (id && !server.sessions.has(id)) visit.json({ id: null, error }, 400);
        else serve();
      },
    });
    const { call } = poolAt(server.url);
    await call({ text: 'a' });
    server.sessions.clear();
    await call({ text: 'b' });
    expect(server.ran).toEqual(['a', 'b']);
  });
});

test.each([
  [404, -32601, 'Method not found'],
  [400, -32602, 'The argument session_id is missing'],
])('an answer with status %i and code %i is not a forgotten session', async (status, code, message) => {
  const server = await scripted({
    'custom/method': (visit) => visit.json({ error: { code, message } }, status),
  });
  const { pool, call } = poolAt(server.url);
  expect(await failureOf(pool.request('main', 'custom/method'))).toMatchObject({ rpcCode: code });
  await call();
  expect([server.seen('initialize').length, server.seen('custom/method').length]).toEqual([1, 1]);
});

describe.each(['legacy', 'modern'])('a %s server that takes a call', (era) => {
  test.each([
    ['drops the socket', (visit) => visit.drop(), 'CONNECTION_LOST'],
    ['ends the stream', (visit) => visit.stream().response.end(), 'CONNECTION_LOST'],
    [
      'drops the stream',
      (visit) =>
        visit
          .stream()
          .event(logLine(1))
          .then(() => visit.drop()),
      'CONNECTION_LOST',
    ],
    ['answers 502', (visit) => visit.status(502, '<html>'), 'HTTP_ERROR'],
    ['answers 202', (visit) => visit.status(202), 'HTTP_ERROR'],
    ['answers 303', (visit) => visit.status(303, '', { location: '/mcp' }), 'HTTP_ERROR'],
  ])('promise 4: and %s leaves an unknown outcome, and gets no resend', async (_, fail, code) => {
    const script = {
      'tools/call': (visit, answer) => (visit.body.includes('write') ? fail(visit) : answer()),
    };
    const server = await scripted(script, { era });
    const { call } = poolAt(server.url);
    const error = await failureOf(call({ text: 'write' }));
    expect(error).toMatchObject({ code, outcome: 'unknown' });
    expect(error.message).toContain('may or may not have run');
    expect(textOf(await call())).toBe('done');
    expect(server.seen('tools/call')).toHaveLength(2);
  });

  test.each([
    ['as JSON', (visit, result) => visit.json({ result })],
    ['as an event', (visit, result) => visit.stream().event({ result, id: visit.message.id })],
  ])('and answers past maxMessageBytes %s fails that call alone', async (_, send) => {
    const large = said('x'.repeat(300_000));
    const script = {
      'tools/call': (visit, answer) => (visit.body.includes('big') ? send(visit, large) : answer()),
    };
    const { call } = poolAt((await scripted(script, { era })).url, { maxMessageBytes: 10_000 });
    expect(await failureOf(call({ text: 'big' }))).toMatchObject({ code: 'MESSAGE_TOO_LARGE' });
    expect(textOf(await call())).toBe('done');
  });
});

describe('resumption', () => {
  const breakAfterEvent = async (visit) => {
    const { progressToken } = visit.message.params._meta ?? {};
    const progress = { method: 'notifications/progress', params: { progressToken, progress: 1 } };
    await visit.stream().event(progressToken && progress, 'id: e1\nretry: 10\n');
    visit.response.end();
  };

  test('promise 4: a stream that breaks is resumed from its last event, and the call is not resent', async () => {
    const resumedFrom = [];
    const server = await scripted({
      'tools/call': breakAfterEvent,
      async GET(visit, refuse) {
        if (!visit.headers['last-event-id']) return refuse();
        const attempt = resumedFrom.push(visit.headers['last-event-id']);
        if (attempt === 1) return visit.status(503);
        if (attempt === 2)
          return visit
            .stream()
            .event(undefined, 'id: e2\n')
            .then(() => visit.drop());
        return visit.stream().event({ id: server.seen('tools/call')[0].message.id, result: said('late') });
      },
    });
    const progress = [];
    const result = await poolAt(server.url).call({}, { onProgress: (step) => progress.push(step.progress) });
    expect([textOf(result), progress, resumedFrom]).toEqual(['late', [1], ['e1', 'e1', 'e2']]);
    expect(server.seen('tools/call')).toHaveLength(1);
  });

  test.each([404, 405])('promise 4: a resumption that meets %i leaves an unknown outcome', async (status) => {
    const server = await scripted({ 'tools/call': breakAfterEvent, GET: (visit) => visit.status(status) });
    const error = await failureOf(poolAt(server.url).call());
    expect(error).toMatchObject({ code: 'CONNECTION_LOST', outcome: 'unknown' });
    expect(server.seen('tools/call')).toHaveLength(1);
  });

  test('the stream for notifications reconnects from its last event', async () => {
    const server = await scripted({
      async GET(visit) {
        const last = Number(visit.headers['last-event-id'] ?? 0);
        await visit.stream().event(logLine(last + 1), `id: ${last + 1}\n`);
        if (last < 2) visit.response.end();
      },
    });
    const heard = [];
    const { call } = poolAt(server.url, {}, { onNotification: ({ params }) => heard.push(params.data) });
    await call();
    await expect.poll(() => heard).toEqual([1, 2, 3]);
  });
});

test('an old SSE stream that breaks fails its calls, and the next call connects again', async () => {
  const server = await oldSseServer();
  const { pool, call } = poolAt(server.url);
  const hanging = failureOf(pool.callTool('main', 'hang'));
  await expect.poll(() => server.log).toEqual(['started']);
  server.server.closeAllConnections();
  expect(await hanging).toMatchObject({ code: 'CONNECTION_LOST', outcome: 'unknown' });
  await expect.poll(() => call().then(textOf)).toBe('done');
});

test('a server that is down is unreachable, and nothing was sent', async () => {
  const server = await scripted();
  server.stop();
  const error = await failureOf(poolAt(`${server.url}?key=hush-hush-hush`).call());
  expect(error).toMatchObject({ code: 'UNREACHABLE', outcome: 'not-sent' });
  expect(error.message).toMatch(/"main" cannot be reached at http:\/\/127.0.0.1:\d+: .*ECONNREFUSED/);
  expect(error.message).not.toContain('hush');
});

test.each([
  ['a web page', (visit) => visit.status(200, '<html>'), 'HTTP 200 OK with no MCP response'],
  ['404', (visit) => visit.status(404, 'No such route'), 'HTTP 404 Not Found: No such route'],
  ['503', (visit) => visit.status(503), 'HTTP 503'],
  ['nothing', () => {}, 'startTimeout'],
])('a URL that answers with %s fails to start, and says why', async (_, any, words) => {
  const server = await scripted({ any });
  const error = await failureOf(
    poolAt(server.url, words === 'startTimeout' ? { startTimeout: 100 } : {}).call(),
  );
  expect([error.message, error.outcome]).toEqual([expect.stringContaining(words), 'not-sent']);
  expect(error.message).not.toContain('may or may not');
});
