import { describe, expect, test } from 'vitest';
import { jsonOf } from '../support/fixture.js';
import { initialize } from '../support/http-client.js';
import { ACCEPT, gatewayWith, META } from './modern-client.js';

async function questionsOn(reply, count: number) {
  const questions = () => reply.messages.filter(({ id, method }) => id !== undefined && method);
  await expect.poll(questions).toHaveLength(count);
  return questions();
}

describe('a legacy client of a modern server', () => {
  test('gets a handshake in its own version, without tasks', async () => {
    const { client, server } = await gatewayWith('modern');
    const params = { protocolVersion: '2025-06-18', capabilities: { sampling: {}, tasks: { list: {} } } };
    const { result } = await client().post(initialize(params)).answer();

    expect(result).toMatchObject({ protocolVersion: '2025-06-18', serverInfo: { name: 'main' } });
    expect(Object.keys(result.capabilities)).toEqual([
      'tools',
      'prompts',
      'resources',
      'completions',
      'logging',
    ]);
    expect(server.received('server/discover')[0].params._meta[`${META}clientCapabilities`]).toEqual({
      sampling: {},
    });
  });

  test('gets an answer to ping, -32002 for a missing resource, and output as an object', async () => {
    const client = await (await gatewayWith('modern')).connect();
    const { tools } = (await client.request('tools/list')).result;

    expect((await client.request('ping')).result).toEqual({});
    expect((await client.request('resources/read', { uri: 'no://such' })).error.code).toBe(-32002);
    await expect(client.call('missing')).rejects.toMatchObject({ code: -32602 });
    expect(tools.find(({ name }) => name === 'numbers').outputSchema).toMatchObject({
      type: 'object',
      properties: { result: { type: 'array' } },
    });
    expect((await client.call('numbers')).structuredContent).toEqual({ result: [1, 2] });
  });

  test.each(['stdio', 'http'])('hears every log line until it sets a level (%s)', async (transport) => {
    const client = await (await gatewayWith('modern', { transport })).connect();
    const heard = async () =>
      (await client.start('log').done).received('notifications/message').map(({ params }) => params.level);

    expect(await heard()).toEqual(['debug', 'error']);
    await client.request('logging/setLevel', { level: 'warning' });
    expect(await heard()).toEqual(['error']);
  });

  test("is asked each round's questions at once", async () => {
    const client = await (await gatewayWith('modern')).connect();
    const reply = client.start('ask', { rounds: [['elicitation', 'roots'], ['sampling']] });
    const [form, roots] = await questionsOn(reply, 2);
    await client.respond(roots, { roots: [] });
    await client.respond(form, ACCEPT);
    await client.respond((await questionsOn(reply, 3))[2], { model: 'm' });

    expect(jsonOf((await reply.answer()).result)).toEqual([[ACCEPT, { roots: [] }], [{ model: 'm' }]]);
  });

  test('fails its call by answering a question with an error, and the other question is withdrawn', async () => {
    const { connect, server } = await gatewayWith('modern');
    const client = await connect();
    const stream = await client.listen();
    const reply = client.start('ask', { rounds: [['elicitation', 'roots']] });
    const [form, roots] = await questionsOn(reply, 2);
    await client.post({ jsonrpc: '2.0', id: form.id, error: { code: -1, message: 'Declined' } }).done;

    expect((await reply.answer()).error.message).toBe('Declined');
    await expect
      .poll(() => stream.received('notifications/cancelled'))
      .toMatchObject([{ params: { requestId: roots.id } }]);
    expect(server.received('tools/call')).toHaveLength(1);
  });

  test('promise 4: is not told that its call was never sent when only a question was not', async () => {
    const client = await (await gatewayWith('modern')).connect();
    const reply = client.start('ask', { rounds: [['elicitation']] });
    const [form] = await questionsOn(reply, 1);
    const error = { code: 1033, message: 'Refused', data: { code: 'QUESTION_REFUSED', outcome: 'not-sent' } };
    await client.post({ jsonrpc: '2.0', id: form.id, error }).done;

    expect((await reply.answer()).error.data).toEqual({ code: 'QUESTION_REFUSED', outcome: 'unknown' });
  });

  test('promise 5: is asked at most 32 rounds', async () => {
    const client = await (await gatewayWith('modern')).connect();
    const reply = client.start('ask', { rounds: Array(33).fill(['roots']) });
    for (let round = 1; round <= 32; round++)
      await client.respond((await questionsOn(reply, round)).at(-1), { roots: [] });
    expect((await reply.answer()).error.message).toMatch(/asked more than 32 times/);
  });

  test('promise 3: gets only its own question from a shared server', async () => {
    const { connect, pids } = await gatewayWith('modern', { settings: { mode: 'shared' } });
    const clients = [await connect(), await connect()];
    const replies = clients.map((client) => client.start('ask'));
    for (const n of [1, 0]) await clients[n].respond((await questionsOn(replies[n], 1))[0], { n });

    for (const n of [0, 1]) expect(jsonOf((await replies[n].answer()).result)).toEqual([[{ n }]]);
    expect(pids()).toHaveLength(1);
  });
});
