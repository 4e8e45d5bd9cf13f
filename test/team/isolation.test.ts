import { expect, test } from 'vitest';
import { answerOn, eventOn } from '../browser/api.js';
import { ACCEPT } from '../eras/modern-client.js';
import { startSite } from '../oauth/site.js';
import { fixture, jsonOf, scratch, textOf } from '../support/fixture.js';
import { gatewayFor } from '../support/gateway.js';
import { HttpClient, initialize } from '../support/http-client.js';
import { authorize } from '../support/oidc.js';
import { secretOf, teamGateway, tokens, toolNames } from './team.js';

const pidOf = async (client) => jsonOf(await client.call('inspect')).pid;

test('promise 3: a principal learns nothing of servers that it may not use, on any route', async () => {
  const hidden = { 'hush-up': fixture(), 'hush-broken': fixture({}, '--exit-at-start=hush-stderr') };
  const servers = {
    main: fixture({ mode: 'shared' }).config,
    ...Object.fromEntries(Object.entries(hidden).map(([name, { config }]) => [name, config])),
    'hush-unset': { unavailable: 'hush-reason' },
  };
  const { ada } = await teamGateway(servers, { tokens: tokens({ ada: { servers: ['main'] } }) });

  /** All that the routes say when asked about `name`. */
  const answersAbout = async (name: string) => {
    const merged = await ada.connect('/mcp');
    const replies = [
      await ada.client(`/mcp/${name}`).post(initialize()).done,
      await ada
        .client(`/sse/${name}`)
        .listen()
        .then(({ done }) => done),
      await ada.modern(`/mcp/${name}`).start('tools/list').done,
      await ada.page.post('connect', { server: name }),
      await merged.start(`${name}__echo`).done,
      await ada.modern('/mcp').start('tools/call', { name: `${name}__echo` }).done,
      await ada
        .client(`/${name}`)
        .listen()
        .then(({ done }) => done),
    ];
    return JSON.stringify(replies.map(({ status, messages }) => [status, messages])).replaceAll(name, 'NAME');
  };
  const ofNone = await answersAbout('none-such');
  expect(ofNone).not.toContain('hush');
  for (const name of ['hush-up', 'hush-broken', 'hush-unset']) expect(await answersAbout(name)).toBe(ofNone);

  const merged = await ada.connect('/mcp');
  const lists = [
    await ada.client('/mcp').post(initialize()).answer(),
    await merged.request('tools/list'),
    await merged.request('resources/read', { uri: 'file:///a' }),
    await ada.modern('/mcp').request('server/discover'),
    await ada.modern('/mcp').request('tools/list'),
  ];
  expect(JSON.stringify(lists)).toContain('main__echo');
  expect(JSON.stringify(lists)).not.toContain('hush');
  expect(Object.values(hidden).flatMap((server) => server.received())).toEqual([]);
});

test('the one server of `serve -- COMMAND` needs its right too', async () => {
  const moorage = { tokens: tokens({ ada: { metrics: true } }) };
  const { gateway } = await gatewayFor({ main: fixture().config }, { defaultServer: 'main', moorage });
  expect((await new HttpClient(`${gateway.url}/mcp`, secretOf('ada')).post(initialize()).done).status).toBe(
    404,
  );
});

test("another's session id does not lead to its server, if that is not in the config", async () => {
  const { ada, bearing, gateway } = await teamGateway({ main: fixture().config });
  const guest = await bearing(gateway.token).page.connect({ config: fixture({ mode: 'shared' }).config });
  const reply = ada.modern('/mcp/guest:node').start('tools/list', {}, { 'Mcp-Session-Id': guest.id });
  expect((await reply.done).status).toBe(404);
});

test('a tool that is not granted is neither listed nor run, from the catalog or from the server', async () => {
  const server = fixture();
  const moorage = { tokens: tokens({ ada: { servers: { main: ['echo'] } }, bob: { servers: '*' } }) };
  const { gateway } = await gatewayFor(
    { main: { ...server.config, catalog: true } },
    { moorage, catalogFolder: scratch() },
  );
  const connect = (name: string) => new HttpClient(gateway.urlOf('main'), secretOf(name)).handshake();
  const ada = await connect('ada');
  expect(await toolNames(ada)).toEqual(['echo']);
  expect(await toolNames(await connect('bob'))).toContain('count');
  await ada.call('echo');
  expect(await toolNames(ada)).toEqual(['echo']);
  await expect(ada.call('count')).rejects.toThrow('Unknown tool');
  expect(server.calls('count')).toEqual([]);
});

test("promise 3: per-user gives each principal one process, and a scope is its principal's own", async () => {
  const { ada, bob, connect } = await teamGateway({
    main: fixture({ mode: 'per-user' }).config,
    own: fixture().config,
  });
  const [first, second, ...others] = await Promise.all(
    [ada.connect(), ada.connect(), bob.connect(), connect()].map(async (client) => pidOf(await client)),
  );
  expect(second).toBe(first);
  expect(new Set([first, ...others]).size).toBe(3);

  const count = async (who) => textOf(await who.modern('/mcp/own', { scope: 'work' }).call('count'));
  expect([await count(ada), await count(ada), await count(bob)]).toEqual(['1', '2', '1']);
});

test('promise 3: a parked call and a task are found only by their principal', async () => {
  const { ada, bob } = await teamGateway({ main: fixture({ mode: 'shared' }).config });
  const { requestState, inputRequests } = await ada.modern().call('ask');
  const retry = { requestState, inputResponses: { [Object.keys(inputRequests)[0]]: ACCEPT } };
  await expect(bob.modern().call('ask', {}, retry)).rejects.toThrow('requestState is unknown');
  expect(jsonOf(await ada.modern().call('ask', {}, retry)).result).toEqual(ACCEPT);

  const [hers, his] = [await ada.connect(), await bob.connect()];
  const { taskId } = (await hers.request('tools/call', { name: 'echo', task: {} })).result.task;
  for (const method of ['tasks/get', 'tasks/result', 'tasks/cancel'])
    expect((await his.request(method, { taskId })).error.message).toBe('Task not found');
  expect((await his.request('tasks/list')).result.tasks).toEqual([]);
  expect(await hers.request('tasks/result', { taskId })).toHaveProperty('result');
});

test('promise 3: a login to a remote server serves only the principal who made it', async () => {
  const site = await startSite();
  const { ada, bob, gateway } = await teamGateway({ main: { url: site.url } });
  const session = await ada.page.connect();
  const stream = await session.listen();
  const hello = await session.initialize();
  const { url, state } = await eventOn(stream, 'auth_challenge');
  expect((await bob.page.post('login', { state, returnTo: `${gateway.url}/` })).status).toBe(400);
  await fetch(await authorize(url, { user: 'ada-there' }));
  await answerOn(stream, hello);

  expect(textOf(await (await ada.connect()).call('read'))).toBe('ada-there');
  await expect(bob.connect()).rejects.toThrow(/LOGIN_REQUIRED.*--principal token:bob/);
});
