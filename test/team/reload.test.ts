import { expect, test } from 'vitest';
import { eventOn } from '../browser/api.js';
import { fixture, textOf } from '../support/fixture.js';
import { rpc } from '../support/http-client.js';
import { oidcGateway, secretOf, sha256, teamGateway, tokens, toolNames } from './team.js';

const BOB = { bob: { servers: '*' } };
const LISTEN = { toolsListChanged: true };
const CHANGED = 'notifications/tools/list_changed';
const statusOf = async (client) => (await client.post(rpc(1, 'ping')).done).status;

test("taking a token out ends its sessions, streams, calls and processes, and nobody else's", async () => {
  const server = fixture({ mode: 'shared' });
  const { ada, bob, reload, eventsOf, living } = await teamGateway({
    main: server.config,
    own: fixture().config,
  });
  const [hers, his, isolated] = [await ada.connect(), await bob.connect(), await ada.connect('/mcp/own')];
  const pid = JSON.parse(textOf(await isolated.call('inspect'))).pid;
  const calls = [
    hers.start('wait', { name: 'a' }),
    ada.modern().start('tools/call', { name: 'wait', arguments: { name: 'a' } }),
  ];
  const hisCall = his.start('wait', { name: 'b' });
  const page = await ada.page.open();
  const { url, headers } = ada.client('/sse/main');
  const oldSse = await fetch(url, { headers });
  const streams = [
    await hers.listen(),
    await ada.modern().listen(LISTEN),
    await ada.modern('/mcp', { scope: 'work' }).listen(LISTEN),
    page.stream,
  ];
  await expect.poll(() => server.calls('wait').length).toBe(3);

  reload({ tokens: tokens(BOB) });
  for (const call of calls)
    expect((await call.answer()).error.data).toEqual({ code: 'FORBIDDEN', outcome: 'unknown' });
  await Promise.all([oldSse.text(), ...streams.map(({ done }) => done)]);
  expect((await eventOn(page.stream, 'transport_error')).message).toContain('no longer');
  expect(await statusOf(hers)).toBe(401);
  expect(eventsOf('session.closed').map(({ reason }) => reason)).toEqual(Array(4).fill('revoked'));
  await expect.poll(living).not.toContain(pid);
  await expect
    .poll(() => server.received().filter(({ method }) => method === 'notifications/cancelled'))
    .toHaveLength(2);

  await his.call('open', { name: 'b' });
  expect(await hisCall.answer()).toHaveProperty('result');
});

test('a merged session loses one server and keeps the other, is told, and can get it back', async () => {
  const [main, other] = [fixture(), fixture()];
  const { ada, reload, living } = await teamGateway({ main: main.config, other: other.config });
  const [merged, direct] = [await ada.connect('/mcp'), await ada.connect('/mcp/other')];
  const stream = await merged.listen();
  const [kept, lost] = ['main', 'other'].map((name) => merged.start(`${name}__wait`, { name: 'a' }));
  await expect.poll(() => [main.calls('wait').length, other.calls('wait').length]).toEqual([1, 1]);

  reload({ tokens: tokens({ ada: { servers: { main: ['wait', 'open'] } } }) });
  expect((await lost.answer()).error.data.code).toBe('FORBIDDEN');
  expect(await statusOf(direct)).toBe(404);
  await expect.poll(() => stream.received(CHANGED)).not.toEqual([]);
  expect(await toolNames(merged)).toEqual(['main__wait', 'main__open']);
  await expect.poll(living).toEqual(main.pids());
  await merged.call('main__open', { name: 'a' });
  expect(await kept.answer()).toHaveProperty('result');

  reload({});
  expect(textOf(await merged.call('other__count'))).toBe('1');
});

test('a token can be replaced without ending its sessions, but not handed to another name', async () => {
  const { ada, bearing, reload } = await teamGateway({ main: fixture().config });
  const old = await ada.connect();
  const oldStream = await old.listen();
  await old.call('count');
  const next = Object.assign(bearing('next').client(), { sessionId: old.sessionId });

  reload({ tokens: { ada: { sha256: [sha256(secretOf('ada')), sha256('next')], servers: '*' } } });
  expect(textOf(await next.call('count'))).toBe('2');
  reload({ tokens: { ada: { sha256: sha256('next'), servers: '*' } } });
  await oldStream.done;
  expect(await statusOf(old)).toBe(401);
  expect(textOf(await next.call('count'))).toBe('3');

  reload({ tokens: { eve: { sha256: sha256('next'), servers: '*' } } });
  expect(await statusOf(next)).toBe(404);
});

test.each([
  [{ blocked: ['user-1'] }, 403],
  [{ rules: [{ claims: { sub: 'user-2' }, servers: '*' }] }, 403],
  [{ audience: 'another' }, 401],
])('a remembered JWT and its session are out after a reload with %j', async (changes, status) => {
  const { bearing, jwt, reloadOidc, sessions } = await oidcGateway({ main: fixture().config });
  const client = await bearing(await jwt()).connect();
  const stream = await client.listen();
  reloadOidc(changes);
  await stream.done;
  expect([await statusOf(client), sessions().live]).toEqual([status, 0]);
});

test('promise 1: a reload that takes nothing from a principal disturbs nothing of it', async () => {
  const server = fixture();
  const { ada, reload } = await teamGateway({ main: server.config });
  const client = await ada.connect();
  const [call, stream] = [client.start('wait', { name: 'a' }), await client.listen()];
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  reload({ tokens: tokens({ ada: { servers: '*' } }), limits: { perPrincipal: { maxCalls: 2 } } });
  expect(() => reload({ tokens: { ada: {} } })).toThrow('sha256');
  await client.call('open', { name: 'a' });
  expect(await call.answer()).toHaveProperty('result');
  expect([stream.isDone, stream.messages]).toEqual([false, []]);
});
