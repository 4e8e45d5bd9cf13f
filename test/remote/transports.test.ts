import { describe, expect, test } from 'vitest';
import { failureOf } from '../library/harness.js';
import { textOf } from '../support/fixture.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { SDKS } from '../support/sdk-clients.js';
import { poolAt, scripted } from './scripted.js';
import { modernOnlyServer, oldSseServer, streamableServer } from './sdk-servers.js';

const accept = () => ({ action: 'accept', content: { name: 'Zoë' } });

const WAYS_IN = {
  'the library'(url) {
    const { pool } = poolAt(url, {}, { onElicitation: accept });
    return (tool, args, options) => pool.callTool('main', tool, args, options);
  },
  async 'the gateway'(url) {
    const { gateway } = await gatewayFor({ main: { url } });
    const [sdk] = SDKS;
    const { call } = await sdk.connect(sdk.http(gateway.urlOf('main'), TOKEN), {
      capabilities: { elicitation: {} },
      answers: { 'elicitation/create': accept },
    });
    return (tool, args, { onProgress, signal } = {}) => call(tool, args, { signal, onprogress: onProgress });
  },
};

describe.each([
  ['Streamable HTTP', streamableServer],
  ['old SSE', oldSseServer],
  ['modern', modernOnlyServer],
])('an SDK server of the kind %s, found from its URL alone', (_, startServer) => {
  test.each(Object.keys(WAYS_IN))(
    'serves a call, progress, a question and a cancellation to %s',
    async (way) => {
      const server = await startServer();
      const call = await WAYS_IN[way](server.url);
      expect(textOf(await call('work', { text: 'héllo 世界 🚢' }))).toBe('héllo 世界 🚢');
      expect(textOf(await call('ask', {}))).toBe('Zoë');

      const progress = [];
      const stop = new AbortController();
      const onProgress = (step) => progress.push(step.progress);
      const hanging = failureOf(call('hang', {}, { signal: stop.signal, onProgress }));
      await expect.poll(() => [...progress, ...server.log]).toEqual([1, 'started']);
      stop.abort();
      await hanging;
      await expect.poll(() => server.log).toEqual(['started', 'cancelled']);
      expect(textOf(await call('work', {}))).toBe('done');
    },
  );
});

test.each([
  ['Streamable HTTP', streamableServer],
  ['Streamable HTTP with JSON answers', () => streamableServer({ enableJsonResponse: true })],
  ['old SSE', oldSseServer],
])('promise 2: closing the pool ends the session of a server on %s', async (_, startServer) => {
  const server = await startServer();
  const { pool, call } = poolAt(server.url);
  await Promise.all([call(), call({}, { scope: 'a' })]);
  expect(server.sessions.size).toBe(2);
  await pool.close();
  await expect.poll(() => server.sessions.size).toBe(0);
});

test('promise 2: each of twenty idle-outs sends its DELETE', async () => {
  const server = await scripted();
  const { call } = poolAt(server.url, { idleTimeout: 1 });
  for (let round = 1; round <= 20; round++) {
    await call();
    await expect.poll(() => server.seen('DELETE').length, { interval: 2 }).toBe(round);
  }
  expect(server.seen('initialize')).toHaveLength(20);
  expect(server.sessions.size).toBe(0);
});

test('promise 2: a gateway session that vanishes ends its remote session', async () => {
  const server = await scripted();
  const { connect } = await gatewayFor({ main: { url: server.url, sessionTimeout: 200 } });
  await (await connect()).call('work');
  await expect.poll(() => server.seen('DELETE').length).toBeGreaterThan(0);
  await expect.poll(() => server.sessions.size).toBe(0);
});

test('promise 2: a session whose handshake is under way at the close gets its DELETE', async () => {
  const late = (_, asUsual) => setTimeout(asUsual, 100);
  const server = await scripted({ initialize: late });
  const { pool, call } = poolAt(server.url, { era: 'legacy' });
  const failure = failureOf(call());
  await expect.poll(() => server.seen('initialize'), { interval: 2 }).toHaveLength(1);
  await pool.close({ drainTimeout: 0 });
  expect(await failure).toMatchObject({ code: 'CLOSED' });
  expect([server.seen('DELETE').length, server.sessions.size]).toEqual([1, 0]);
});

test('a server that never answers its DELETE does not hold up the close', async () => {
  const server = await scripted({ DELETE() {} });
  const { pool, call } = poolAt(server.url);
  await call();
  await pool.close();
  await expect.poll(() => server.seen('DELETE').map((visit) => visit.isClosed)).toEqual([true]);
});

test('"type" settles the transport', async () => {
  const { url } = await oldSseServer();
  expect(textOf(await poolAt(url, { type: 'sse' }).call())).toBe('done');
  expect(await failureOf(poolAt(url, { type: 'http' }).call())).toMatchObject({ status: 404 });
});

test('a legacy server gets the session and the agreed version with every later request', async () => {
  const server = await scripted();
  const { pool, call } = poolAt(server.url, { era: 'legacy' });
  await call();
  const [session] = server.sessions;
  await pool.close();
  const [hello, ...later] = server.visits;
  expect(later.map(({ what }) => what)).toEqual(['notifications/initialized', 'GET', 'tools/call', 'DELETE']);
  const expected = {
    'mcp-session-id': session,
    'mcp-protocol-version': hello.message.params.protocolVersion,
  };
  for (const { headers } of later) expect(headers).toMatchObject(expected);
});

test('promise 6: a 64-bit integer and a pretty-printed answer cross the gateway', async () => {
  const { url } = await scripted({
    'tools/call'({ response, message }) {
      const lines = `{"jsonrpc":"2.0",\n"id":${message.id},\n"result":{"n":9007199254740993}}`.split('\n');
      response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
      response.end(`${lines.map((line) => `data: ${line}\r\n`).join('')}\r\n`);
    },
  });
  const client = await (await gatewayFor({ main: { url } })).connect();
  const reply = await client.post({ jsonrpc: '2.0', id: 7, method: 'tools/call', params: { name: 'work' } })
    .done;
  expect(reply.text || reply.events.at(-1).data).toContain('"n":9007199254740993');
});

test('calls past the number of sockets wait, and one that is cancelled meanwhile is never sent', async () => {
  const held = [];
  let isHolding = true;
  const server = await scripted({ 'tools/call': (_, answer) => (isHolding ? held.push(answer) : answer()) });
  const { call } = poolAt(server.url);
  const texts = Array.from({ length: 300 }, (_, index) => `call ${index}`);
  const results = Promise.all(texts.map((text) => call({ text })));
  await expect.poll(() => held.length).toBe(256);
  const stop = new AbortController();
  const cancelled = failureOf(call({}, { signal: stop.signal }));
  stop.abort();
  await cancelled;
  isHolding = false;
  for (const answer of held) answer();
  expect((await results).map(textOf)).toEqual(texts);
  expect([server.seen('tools/call').length, server.seen('notifications/cancelled')]).toEqual([300, []]);
});

test('a server without sessions is called, and gets no DELETE', async () => {
  const server = await streamableServer({ sessionIdGenerator: undefined });
  const methods = [];
  server.server.on('request', ({ method }) => methods.push(method));
  const { pool, call } = poolAt(server.url);
  expect(textOf(await call())).toBe('done');
  await pool.close();
  expect(methods).not.toContain('DELETE');
});

test('a client that reads gets all of a flood that is larger than its queue', async () => {
  const count = 3000;
  const { url } = await scripted({
    async 'tools/call'(visit) {
      const { id, params } = visit.message;
      const message = 'x'.repeat(5000);
      visit.stream();
      for (let progress = 1; progress <= count; progress++) {
        visit.event({ method: 'notifications/progress', params: { ...params._meta, progress, message } });
      }
      await visit.event({ id, result: {} });
      visit.response.end();
    },
  });
  const client = await (await gatewayFor({ main: { url, maxQueuedEvents: 100 } })).connect();
  const reply = await client.start('work', {}, 'token').done;
  expect(reply.received('notifications/progress')).toHaveLength(count);
  expect(reply.messages.at(-1).result).toEqual({});
});
