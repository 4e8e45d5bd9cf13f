import { describe, expect, test } from 'vitest';
import { jsonOf } from '../support/fixture.js';
import { ACCEPT, gatewayWith, META } from './modern-client.js';

const SAMPLE = { role: 'assistant', model: 'm', content: { type: 'text', text: 'Paris' } };
const ANSWERS = {
  'elicitation/create': ACCEPT,
  'sampling/createMessage': SAMPLE,
  'roots/list': { roots: [{ uri: 'file:///work' }] },
};

const shared = (settings = {}) => gatewayWith('legacy', { settings: { mode: 'shared', ...settings } });
const methodsIn = ({ inputRequests }) => Object.values(inputRequests).map(({ method }) => method);

/** What a retry adds to its request. */
const answering = ({ inputRequests, requestState }) => ({
  requestState,
  inputResponses: Object.fromEntries(
    Object.entries(inputRequests).map(([key, { method }]) => [key, ANSWERS[method]]),
  ),
});

describe('a modern client of a legacy server', () => {
  test('gets a discovery without tasks, results with cache hints, and -32602 for a missing resource', async () => {
    const { modern, server } = await shared();
    const client = modern();
    const uncached = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
    const { result } = await client.request('server/discover');

    expect(result).toMatchObject({
      ...uncached,
      supportedVersions: ['2026-07-28'],
      instructions: 'Use main well.',
    });
    expect(result._meta[`${META}serverInfo`].name).toBe('main');
    expect(result.capabilities).not.toHaveProperty('tasks');
    expect((await client.request('tools/list')).result).toMatchObject(uncached);
    expect((await client.request('resources/read', { uri: 'main://readme' })).result).toMatchObject(uncached);
    expect((await client.request('resources/read', { uri: 'no://such' })).error.code).toBe(-32602);
    expect((await client.request('tasks/get', { taskId: 'main-task' })).error.code).toBe(-32601);
    expect(await client.call('echo', {}, { task: {}, _meta: { mine: 1 } })).not.toHaveProperty('ttlMs');
    expect(server.received('tools/call')[0].params).toEqual({
      name: 'echo',
      arguments: {},
      _meta: { mine: 1 },
    });
  });

  test('hears log lines only at the level that its request names', async () => {
    const { modern } = await shared();
    const heard = async (level) => {
      const reply = await modern().start('tools/call', { name: 'log', _meta: { [`${META}logLevel`]: level } })
        .done;
      return reply.received('notifications/message').map(({ params }) => params.level);
    };
    expect(await heard('error')).toEqual(['error']);
    expect(await heard('debug')).toEqual(['debug', 'error']);
    expect(await heard('warning')).toEqual(['error']);
    expect(await heard(undefined)).toEqual([]);
  });

  test('promise 4: answers round after round, each with a new state, and the tool runs once', async () => {
    const { modern, server } = await shared();
    const client = modern({ capabilities: { elicitation: {}, sampling: {}, roots: {} } });
    const args = { rounds: [['elicitation', 'sampling', 'roots'], ['elicitation']] };

    const first = await client.call('ask', args);
    const second = await client.call('ask', args, answering(first));
    const last = await client.call('ask', args, answering(second));

    expect([first, second].map(methodsIn)).toEqual([Object.keys(ANSWERS), ['elicitation/create']]);
    expect(second.requestState).not.toBe(first.requestState);
    expect(jsonOf(last)).toEqual([Object.values(ANSWERS), [ACCEPT]]);
    expect(server.received('tools/call')).toHaveLength(1);
  });

  test('is asked again for what its retry leaves out', async () => {
    const client = (await shared()).modern();
    const args = { rounds: [['elicitation', 'sampling']] };
    const { requestState, inputRequests } = await client.call('ask', args);
    const inputResponses = { [Object.keys(inputRequests)[0]]: ACCEPT, unknown: {} };
    const again = await client.call('ask', args, { requestState, inputResponses });

    expect(methodsIn(again)).toEqual(['sampling/createMessage']);
    expect(jsonOf(await client.call('ask', args, answering(again)))).toEqual([[ACCEPT, SAMPLE]]);
  });

  test('can be asked during prompts/get', async () => {
    const client = (await shared()).modern();
    const params = { name: 'greet', arguments: { ask: 'elicitation' } };
    const asked = await client.request('prompts/get', params);
    const { result } = await client.request('prompts/get', { ...params, ...answering(asked.result) });
    expect(JSON.parse(result.messages[0].content.text).answers).toEqual([[ACCEPT]]);
  });

  test('is not asked what it has no capability for', async () => {
    const client = (await shared()).modern({ capabilities: {} });
    expect(jsonOf(await client.call('ask'))[0][0].error.message).toMatch(/has not declared the capability/);
  });

  test('promise 3: a state works once, unchanged, for its own client and request', async () => {
    const { modern, server } = await shared();
    const client = modern();
    const retry = answering(await client.call('ask'));
    const refused = (attempt) => expect(attempt).rejects.toMatchObject({ code: -32602 });

    await refused(client.call('ask', {}, { ...retry, requestState: `${retry.requestState}x` }));
    await refused(modern({ scope: 'other' }).call('ask', {}, retry));
    await refused(client.call('echo', {}, retry));
    await refused(client.call('ask', { more: true }, retry));
    expect(jsonOf(await client.call('ask', {}, retry))).toEqual([[ACCEPT]]);
    await refused(client.call('ask', {}, retry));
    expect(server.received('tools/call')).toHaveLength(1);
  });

  test('starts a fresh call with answers that come without a state', async () => {
    const { modern, server } = await shared();
    const { inputResponses } = answering(await modern().call('ask'));

    expect((await modern().call('ask', {}, { inputResponses })).resultType).toBe('input_required');
    expect(server.received('tools/call').map(({ params }) => params.inputResponses)).toEqual([
      undefined,
      undefined,
    ]);
  });

  test('promise 1: comes back to its parked call after a reload', async () => {
    const { modern, server, gateway } = await shared();
    const retry = answering(await modern().call('ask'));
    await gateway.reload({ mcpServers: { main: { ...server.config, env: { CHANGED: '1' } } } });
    expect(jsonOf(await modern().call('ask', {}, retry))).toEqual([[ACCEPT]]);
  });

  test('gives way at maxConnections if it never comes back', async () => {
    const { modern } = await shared({ maxConnections: 1, detachGrace: 50 });
    const abandoned = answering(await modern().call('ask'));

    expect(jsonOf(await modern().call('echo')).era).toBe('legacy');
    await expect(modern().call('ask', {}, abandoned)).rejects.toThrow(/unknown, used or expired/);
  });

  test('promise 2: has its parked call cancelled after sessionTimeout', async () => {
    const { modern, server, living } = await shared({ sessionTimeout: 50 });
    await modern().call('ask');
    await expect.poll(() => server.received('notifications/cancelled')).toHaveLength(1);
    await expect.poll(living).toEqual([]);
  });
});
