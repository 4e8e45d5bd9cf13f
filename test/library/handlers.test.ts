import { expect, onTestFinished, test, vi } from 'vitest';
import { jsonOf, textOf } from '../support/fixture.js';
import { failureOf, setUp } from './harness.js';

const SAMPLE = { role: 'assistant', model: 'm', content: { type: 'text', text: 'hi' } };

test('each handler is offered as a capability, and learns whose question it has', async () => {
  const { call, inspect } = setUp(
    {},
    {
      onElicitation: ({ message }, { server, scope }) => ({
        action: 'accept',
        content: { message, server, scope },
      }),
      onSampling: async () => SAMPLE,
      roots: [{ uri: 'file:///project' }],
    },
  );
  const ask = async (method) => jsonOf(await call('ask', { method }, { scope: 'a' })).result;
  expect((await ask('elicitation/create')).content).toEqual({ message: 'Name?', server: 'main', scope: 'a' });
  expect(await ask('sampling/createMessage')).toEqual(SAMPLE);
  expect(await ask('roots/list')).toEqual({ roots: [{ uri: 'file:///project' }] });
  const { handshake } = await inspect({ scope: 'a' });
  expect(handshake.capabilities).toEqual({ elicitation: {}, sampling: {}, roots: {} });
});

test('a handler that is missing, throws or returns nothing answers with an error', async () => {
  const { call } = setUp({}, { onElicitation: () => Promise.reject(new Error('no user')), onSampling() {} });
  const ask = async (method) => jsonOf(await call('ask', { method })).error;
  expect(await ask('elicitation/create')).toEqual({ code: -32603, message: 'no user' });
  expect((await ask('sampling/createMessage')).message).toContain('returned nothing');
  expect((await ask('roots/list')).code).toBe(-32601);
});

test("a question's signal aborts when its server dies", async () => {
  const signals = [];
  const onElicitation = (_params, { signal }) => new Promise(() => signals.push(signal));
  const { call } = setUp({}, { onElicitation });
  const asking = failureOf(call('ask'));
  await expect.poll(() => signals.map(({ aborted }) => aborted)).toEqual([false]);
  await Promise.all([failureOf(call('crash')), asking]);
  expect(signals[0].aborted).toBe(true);
});

test.each(['isolated', 'shared'])(
  'promise 3: a server that fetches roots at start runs each scope under its own (%s)',
  async (mode) => {
    const roots = ({ scope }) => [{ uri: `file:///${scope}` }];
    const { inspect } = setUp({ mode, flags: ['--fetch-roots'] }, { roots });
    const seen = await Promise.all(['a', 'b'].map((scope) => inspect({ scope })));
    expect(seen.map((state) => state.roots)).toEqual([[{ uri: 'file:///a' }], [{ uri: 'file:///b' }]]);
  },
);

test('a subscription holds its connection, and is set up again after a death', async () => {
  const heard = [];
  const { pool, call, sent, server, closed } = setUp(
    { idleTimeout: 0 },
    { onNotification: ({ params }, origin) => heard.push([params.uri, origin.server]) },
  );
  const params = { uri: 'file:///a' };
  await pool.request('main', 'resources/subscribe', params);
  process.kill(server.pids()[0], 'SIGKILL');
  await expect.poll(() => sent('resources/subscribe')).toHaveLength(2);
  await call('emit', { method: 'notifications/resources/updated', params });
  expect(heard).toEqual([['file:///a', 'main']]);
  await pool.request('main', 'resources/unsubscribe', params);
  await closed('died', 'idle');
});

test('a callback that throws becomes a warning, and the call goes on', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const mistake = () => {
    throw new Error('mistake');
  };
  const { call } = setUp({}, { onNotification: mistake });
  expect(textOf(await call('emit'))).toBe('emitted');
  expect(textOf(await call('progress', { steps: 1 }, { onProgress: mistake }))).toBe('done');
  expect(warn.mock.calls.map(([error]) => error.message)).toEqual(['mistake', 'mistake']);
});
