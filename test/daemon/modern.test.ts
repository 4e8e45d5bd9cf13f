import { expect, test } from 'vitest';
import { ACKNOWLEDGED, META } from '../eras/modern-client.js';
import { fixture, jsonOf, textOf } from '../support/fixture.js';
import { rpc } from '../support/http-client.js';
import { isAlive } from '../support/processes.js';
import { project, rawEditor, user, write } from './harness.js';

const CHANGED = 'notifications/tools/list_changed';
const _meta = { [`${META}protocolVersion`]: '2026-07-28', [`${META}clientCapabilities`]: {} };

/** A modern client on `moorage connect main`, which is listening for changes of the tools. */
async function listener(env, place) {
  const { send, heard } = rawEditor(env, place, 'main');
  const count = (method) => heard().filter((message) => message.method === method).length;
  const answerTo = (id) => heard().find((message) => message.id === id);
  let ids = 0;
  const call = async (name, args = {}) => {
    const id = ++ids;
    send(rpc(id, 'tools/call', { name, arguments: args, _meta }));
    await expect.poll(() => answerTo(id), { timeout: 30_000 }).toBeDefined();
    return answerTo(id).result ?? answerTo(id).error;
  };
  send(rpc('listen', 'subscriptions/listen', { notifications: { toolsListChanged: true }, _meta }));
  await expect.poll(() => count(ACKNOWLEDGED), { timeout: 30_000 }).toBe(1);
  return { call, count, answerTo, heard };
}

test.each(['death', 'stop'])(
  "promise 5: a modern client's listen outlasts the daemon's %s, and it hears of its lost state",
  async (end) => {
    const { env, daemonPid, api } = user();
    const { call, count, answerTo, heard } = await listener(env, project({ main: fixture().config }));
    await call('count');
    const pid = await daemonPid();
    if (end === 'stop') await api('/stop', 'POST');
    else process.kill(pid, 'SIGKILL');
    await expect
      .poll(() => (end === 'stop' ? !isAlive(pid) : count(CHANGED) > 0), { timeout: 30_000 })
      .toBe(true);
    expect((await call('count')).data).toMatchObject({ code: 'STATE_LOST' });
    expect(textOf(await call('count'))).toBe('1');

    await expect.poll(() => count(CHANGED)).toBe(1);
    await call('emit', { method: CHANGED, params: {} });
    await expect.poll(() => count(CHANGED)).toBe(2);
    const changes = heard().filter(({ method }) => method === CHANGED);
    expect(changes.map(({ params }) => params._meta[`${META}subscriptionId`])).toEqual(['listen', 'listen']);
    expect([count(ACKNOWLEDGED), answerTo('listen')]).toEqual([1, undefined]);
  },
  90_000,
);

test('promise 4: the retry of a call that was parked at a dead daemon is not told that the call never ran', async () => {
  const { env, api, daemonPid } = user();
  const server = fixture();
  const { ask } = rawEditor(env, project({ main: server.config }), 'main');
  const meta = { ..._meta, [`${META}clientCapabilities`]: { elicitation: {} } };
  const call = async (name, more = {}) =>
    JSON.parse(await ask(rpc(1, 'tools/call', { name, ...more, _meta: meta })));
  await call('count');
  const { requestState } = (await call('ask')).result;
  const pid = await daemonPid();
  process.kill(pid, 'SIGKILL');
  await expect
    .poll(() => api('/status'), { timeout: 30_000 })
    .toSatisfy((status) => status.pid !== pid && status.sessions.live === 1);

  expect((await call('ask', { requestState, inputResponses: {} })).error).toMatchObject({
    message: expect.stringContaining('may have run'),
    data: { code: 'STATE_LOST', outcome: 'unknown' },
  });
  expect(textOf((await call('count')).result)).toBe('1');
  expect(server.calls('ask')).toHaveLength(1);
}, 90_000);

test("promise 3: when a reload tells two windows apart, neither gets the other's variables", async () => {
  const { env, run } = user();
  const server = fixture({ onStateLoss: 'continue' });
  const place = project({ main: server.config });
  const first = await listener({ ...env, WHO: 'first' }, place);
  const second = await listener({ ...env, WHO: 'second' }, place);
  const running = second.call('wait', { name: 'reloaded' });
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  const named = { ...server.config, env: { ...server.config.env, WHO: `\${WHO}` } };
  write(place.file, { mcpServers: { main: named } });
  await run(['reload']);

  const whoIs = async ({ call }) => {
    const result = await call('inspect');
    return result.content && jsonOf(result).env.WHO;
  };
  expect(await whoIs(second)).not.toBe('first');
  await second.call('open', { name: 'reloaded' });
  expect(await running).toHaveProperty('content');
  await expect.poll(() => whoIs(second)).toBe('second');
  await expect.poll(() => whoIs(first)).toBe('first');
}, 90_000);
