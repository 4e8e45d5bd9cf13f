import { describe, expect, test } from 'vitest';
import { fixture, jsonOf, textOf } from '../support/fixture.js';
import { gatewayFor, gatewayWithFixture, TOKEN } from '../support/gateway.js';
import { HttpClient, initialize, rpc, toolCall } from '../support/http-client.js';
import { failure, inspect, range } from './helpers.js';

async function connected(settings?: object) {
  const started = await gatewayWithFixture(settings);
  return { ...started, client: await started.connect() };
}

describe('routes', () => {
  test('each server has its path, and a session belongs to one', async () => {
    const { gateway, connect, client } = await gatewayFor({ a: fixture().config, 'b c': fixture().config });
    const { sessionId } = await connect('b c');
    expect((await Object.assign(client('a'), { sessionId }).start('echo').done).status).toBe(404);
    for (const path of ['/mcp/other', '/elsewhere']) {
      const { status, text } = await new HttpClient(gateway.url + path, TOKEN).post(initialize()).done;
      expect([status, text]).toEqual([404, expect.stringMatching(/b( |%20)c/)]);
    }
  });

  test('the default server is also at /mcp, with its names unchanged', async () => {
    const { gateway } = await gatewayFor({ main: fixture().config }, { defaultServer: 'main' });
    const client = await new HttpClient(`${gateway.url}/mcp`, TOKEN).handshake();
    expect(textOf(await client.call('echo', { text: 'hi' }))).toBe('hi');
  });
});

test('a bad request is refused with its cause, never reaches the server, and spares the session', async () => {
  const { client, server } = await connected();
  const call = toolCall(1, 'count');
  const refusals = [
    [client.post('{"jsonrpc":'), 400, 'Not valid JSON'],
    [client.post(''), 400, 'JSON'],
    [client.post('7'), 400, 'must be a JSON object'],
    [client.post([]), 400, 'must not be empty'],
    [client.post([call, 7]), 400, 'must be a JSON object'],
    [client.post([call, initialize()]), 400, 'batch'],
    [client.post({ ...call, jsonrpc: '1.0' }), 400, 'jsonrpc'],
    [client.post({ ...call, id: null }), 400, '"id"'],
    [client.send({ method: 'POST', body: Buffer.from([0x22, 0xff, 0x22]) }), 400, 'UTF-8'],
    [client.post(call, { 'Content-Type': 'text/plain' }), 415, 'application/json'],
    [client.post(call, { 'Mcp-Session-Id': undefined }), 400, 'Mcp-Session-Id'],
    [client.post(call, { 'Mcp-Session-Id': 'unknown' }), 404, 'initialize'],
    [client.post(call, { 'MCP-Protocol-Version': '1999-01-01' }), 400, 'MCP-Protocol-Version'],
    [client.send({ headers: { Accept: 'application/json' } }), 406, 'text/event-stream'],
    [client.send({ method: 'PUT' }), 405, 'POST, GET or DELETE'],
  ];
  for (const [reply, status, cause] of refusals) {
    const { error } = await reply.answer();
    expect([reply.status, error.message]).toEqual([status, expect.stringContaining(cause)]);
  }
  expect(textOf(await client.call('count'))).toBe('1');
  expect(server.calls('count')).toHaveLength(1);
});

test('a quick call gets plain JSON, and so does any call whose client accepts nothing else', async () => {
  const { client } = await connected();
  await expect.poll(async () => (await client.start('echo').done).isStream).toBe(false);
  const slow = toolCall(1, 'progress', { steps: 2, ms: 200 }, 'p');
  const { isStream, messages } = await client.post(slow, { Accept: 'application/json' }).done;
  expect([isStream, messages]).toMatchObject([false, [{ id: 1, result: {} }]]);
});

describe('batches', () => {
  test('are split for the server, and answered as an array', async () => {
    const { client, server } = await connected();
    const note = { jsonrpc: '2.0', method: 'notifications/vendor/hello' };
    const batch = [toolCall(1, 'echo'), note, toolCall('1', 'fail'), rpc(2, 'ping')];
    const { text } = await client.post(batch, { Accept: 'application/json' }).done;
    const outcomes = JSON.parse(text).map(({ id, error }) => [id, error?.code]);
    expect(new Map(outcomes)).toEqual(
      new Map([
        [1, undefined],
        ['1', -32602],
        [2, undefined],
      ]),
    );
    expect((await client.post([note, note]).done).status).toBe(202);
    await expect.poll(() => server.received().filter(({ method }) => method === note.method)).toHaveLength(3);
    expect((await client.post([rpc(3, 'ping')]).done).text).toMatch(/^\[.*\]$/);
  });

  test('promise 5: collect at most maxMessageBytes for one plain reply', async () => {
    const client = await (await gatewayWithFixture({ maxMessageBytes: 10_000 })).connect();
    const batch = [1, 2, 3, 4].map((id) => toolCall(id, 'big', { bytes: 4000 }));
    const outcomes = async (headers) =>
      (await client.post(batch, headers).done).messages.map(({ error }) => error?.data.code ?? 'result');
    expect(await outcomes({})).toEqual(Array(4).fill('result'));
    expect(await outcomes({ Accept: 'application/json' })).toEqual([
      ...Array(2).fill('result'),
      ...Array(2).fill('MESSAGE_TOO_LARGE'),
    ]);
  });

  test('keep the answers that came before they turned into a stream', async () => {
    const { client } = await connected();
    const reply = await client.post([toolCall(1, 'echo'), toolCall(2, 'wait', { name: 'a' })]).begun;
    await client.call('open', { name: 'a' });
    expect((await reply.done).messages).toMatchObject([
      { id: 1, result: {} },
      { id: 2, result: {} },
    ]);
  });
});

describe('cancellation', () => {
  test.each([
    ['a stream', 'application/json, text/event-stream'],
    ['plain JSON', 'application/json'],
  ])('reaches the server under its id, and ends %s with no response', async (_, Accept) => {
    const { client, server } = await connected();
    const cancelled = client.post(toolCall('1', 'wait', { name: 'a' }), { Accept });
    await expect.poll(() => server.calls('wait')).toHaveLength(1);
    const sibling = client.post(toolCall(1, 'wait', { name: 'b' }));
    await expect.poll(() => server.calls('wait')).toHaveLength(2);

    await client.notify('notifications/cancelled', { requestId: '1', reason: 'Enough' });
    expect((await cancelled.done).messages).toEqual([]);
    await client.call('open', { name: 'b' });
    expect(await sibling.answer()).toMatchObject({ id: 1, result: {} });
    expect(server.received().filter(({ method }) => method === 'notifications/cancelled')).toMatchObject([
      { params: { requestId: server.calls('wait')[0].id, reason: 'Enough' } },
    ]);
  });

  test("promise 3: cannot reach another client's call", async () => {
    const { client, connect, server } = await connected({ mode: 'shared' });
    const call = client.post(toolCall(1, 'wait', { name: 'a' }));
    await expect.poll(() => server.calls('wait')).toHaveLength(1);
    const other = await connect();
    for (const requestId of [1, server.calls('wait')[0].id])
      await other.notify('notifications/cancelled', { requestId });
    await other.call('open', { name: 'a' });
    expect(await call.answer()).toHaveProperty('result');
  });
});

describe('mix-ups', () => {
  test('promise 3: two clients of a shared server use the same ids and token; replies come in reverse', async () => {
    const { client, connect, pids } = await connected({ mode: 'shared' });
    const clients = [client, await connect()];
    const calls = clients.flatMap((each) => [0, 1, '1'].map((id) => ({ each, id })));
    const replies = calls.map(({ each, id }, index) =>
      each.post(toolCall(id, 'progress', { steps: 6 - index, ms: 30 }, id === 0 ? 'same' : id)),
    );
    for (const [index, { id }] of calls.entries()) {
      const total = 6 - index;
      const progressToken = id === 0 ? 'same' : id;
      const progress = range(1, total + 1).map((n) => ({ params: { progressToken, progress: n, total } }));
      expect((await replies[index].done).messages).toMatchObject([...progress, { id, result: {} }]);
    }
    expect(pids()).toHaveLength(1);
  });

  test('promise 3: two overlapping POSTs of one session with the same id each get their own answer', async () => {
    const { client } = await connected();
    const slow = await client.post(toolCall(1, 'wait', { name: 'a' })).begun;
    const quick = await client.post(toolCall(1, 'echo', { text: 'quick' })).answer();
    expect([quick.id, textOf(quick.result), slow.messages]).toEqual([1, 'quick', []]);
    await client.call('open', { name: 'a' });
    expect(jsonOf((await slow.answer()).result)).toHaveProperty('pid');
  });

  test('five clients at once share one handshake with a server that refuses a second', async () => {
    const { connect, server } = await gatewayWithFixture({ mode: 'shared' });
    const texts = range(0, 5).map(String);
    const echo = async (text) => textOf(await (await connect()).call('echo', { text }));
    expect(await Promise.all(texts.map(echo))).toEqual(texts);
    expect(server.received().filter(({ method }) => method === 'initialize')).toHaveLength(1);
  });

  test('promise 3: isolated sessions see nothing of each other', async () => {
    const { client, connect } = await connected();
    const other = await connect();
    await client.call('count');
    expect(textOf(await other.call('count'))).toBe('1');
    expect((await inspect(other)).pid).not.toBe((await inspect(client)).pid);
  });
});

describe('framing', () => {
  const answerWith = (result: string) => `{"jsonrpc":"2.0","id":$ID,"result":${result}}`;

  test('noise on stdout, CRLF and 5 MB on stderr leave calls alone, and go to the log', async () => {
    const { client, eventsOf } = await connected();
    const pieces = ['Welcome!\r\n', '\r\n', '{"level":"info"}\n', `${answerWith('{"ok":true}')}\r\n`];
    expect(await client.call('raw', { pieces })).toEqual({ ok: true });
    expect(textOf(await client.call('stderr', { bytes: 5_000_000 }))).toBe('written');
    const lines = (from) =>
      eventsOf('server.log').flatMap(({ source, line }) => (source === from ? line : []));
    expect(lines('stdout')).toEqual(['Welcome!', '{"level":"info"}']);
    await client.delete();
    await expect.poll(() => eventsOf('connection.closed')).toHaveLength(1);
    expect(lines('stderr').join('')).toMatch(/^eee/);
    expect(lines('stderr').join('').length).toBeLessThan(100_000);
  });

  test('promise 6: multi-byte characters written one byte at a time arrive whole, in JSON and in a stream', async () => {
    const { client } = await connected();
    const text = 'é漢🚢\u2028';
    const [head, tail] = answerWith('{"text":"|"}').split('|');
    // The empty piece lets the other call of the batch finish its own lines first.
    const pieces = ['', head, ...[...Buffer.from(text)].map((byte) => [byte]), `${tail}\n`];
    expect(await client.call('raw', { pieces })).toEqual({ text });
    const progress = toolCall(2, 'progress', { steps: 1 }, text);
    const { messages } = await client.post([progress, toolCall(text, 'raw', { pieces })]).done;
    expect(messages[0].params.progressToken).toBe(text);
    expect(messages).toContainEqual({ jsonrpc: '2.0', id: text, result: { text } });
  });

  test('promise 6: a pretty-printed body reaches the server as one line', async () => {
    const { client, server } = await connected();
    const args = { text: 'two\nlines 🚢' };
    const body = `${JSON.stringify(toolCall(1, 'echo', args), null, 2).replaceAll('\n', '\r\n')}\n`;
    expect((await client.post(body).answer()).result.structuredContent).toEqual(args);
    expect(server.calls('echo')).toHaveLength(1);
  });

  test('promise 6: large integers, unknown fields and unknown methods pass unchanged', async () => {
    const { client } = await connected();
    const params = '{"name":"mirror","arguments":{"n":9007199254740993,"f":1.0},"vendor":[1e400]}';
    const body = `{"jsonrpc":"2.0","id":9007199254740995,"method":"tools/call","params":${params}}`;
    const { text, events } = await client.post(body).done;
    expect(text || events.at(-1).data).toContain(params);
    expect(text || events.at(-1).data).toContain('"id":9007199254740995');
    expect((await client.request('vendor/echo', { a: [null] })).result).toEqual({ a: [null] });
  });

  test('a request just over maxMessageBytes gets 413 naming the limit, and the session survives', async () => {
    const limit = 200_000;
    const { client } = await connected({ maxMessageBytes: limit });
    const bodyOf = (size: number) => JSON.stringify(toolCall(1, 'count')).padEnd(size);
    for (const body of [bodyOf(limit + 1), [bodyOf(limit), ' '], bodyOf(limit * 40)]) {
      const reply = client.send({ method: 'POST', body });
      expect((await reply.answer()).error.message).toContain(`maxMessageBytes (${limit})`);
      expect(reply.status).toBe(413);
    }
    expect(textOf((await client.post(bodyOf(limit)).answer()).result)).toBe('1');
  });

  test('a result over maxMessageBytes fails its own call alone', async () => {
    const { client } = await connected({ maxMessageBytes: 200_000 });
    await client.call('count');
    await expect(client.call('big', { bytes: 300_000 })).rejects.toMatchObject(failure('MESSAGE_TOO_LARGE'));
    expect(textOf(await client.call('count'))).toBe('2');
  });
});
