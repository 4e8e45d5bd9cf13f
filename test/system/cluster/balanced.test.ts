import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { expect, onTestFinished, test } from 'vitest';
import { answerOn, apiOf, eventOn } from '../../browser/api.js';
import { ACCEPT, ModernClient } from '../../eras/modern-client.js';
import { eraServer } from '../../eras/servers.js';
import { startSite } from '../../oauth/site.js';
import { fixture, jsonOf, textOf } from '../../support/fixture.js';
import { TOKEN } from '../../support/gateway.js';
import { authorize } from '../../support/oidc.js';
import { isAlive } from '../../support/processes.js';
import { SDKS } from '../../support/sdk-clients.js';
import { PASSWORD, startCluster, tokensFor, via } from './harness.js';

const SIX = ['1', '2', '3', '4', '5', '6'];

async function countSix(call: (tool: string) => Promise<unknown>) {
  const counts = [];
  for (const _ of SIX) counts.push(textOf(await call('count')));
  return counts;
}

test('the SDK clients keep their state and answer questions, wherever a request lands', async () => {
  const { url } = await startCluster({ main: fixture().config });
  for (const sdk of SDKS) {
    const { call, errors } = await sdk.connect(sdk.http(`${url}/mcp/main`, TOKEN), {
      capabilities: { elicitation: {} },
      answers: { 'elicitation/create': () => ACCEPT },
    });
    expect(await countSix(call)).toEqual(SIX);
    for (let turn = 0; turn < 3; turn++) expect(jsonOf(await call('ask')).result).toEqual(ACCEPT);
    expect(errors).toEqual([]);
  }

  const old = new Client({ name: 'test', version: '1.0.0' });
  onTestFinished(() => old.close());
  const requestInit = { headers: { Authorization: `Bearer ${TOKEN}` } };
  await old.connect(new SSEClientTransport(new URL(`${url}/sse/main`), { requestInit }));
  expect(await countSix((name) => old.callTool({ name }))).toEqual(SIX);
});

test('a stream resumes through another replica, and closing a forwarded one detaches its session', async () => {
  const server = fixture({ detachGrace: '5s' });
  const { replicas, open } = await startCluster({ main: server.config });
  const client = await open(replicas[0]);
  const first = via(replicas[1].url, client).start('progress', { steps: 20, ms: 250 }, 'p');
  await expect.poll(() => first.received('notifications/progress').length).toBeGreaterThan(0);
  first.drop();
  const second = await via(replicas[2].url, client).listen(first.lastEventId);
  expect(textOf((await second.answer()).result)).toBe('done');
  const steps = [first, second].flatMap((reply) => reply.received('notifications/progress'));
  expect(steps.map(({ params }) => params.progress)).toEqual(Array.from({ length: 20 }, (_, n) => n + 1));

  (await via(replicas[1].url, client).listen()).drop();
  await expect.poll(() => replicas[0].count('session.dormant')).toBe(1);
  await expect.poll(() => server.pids().filter(isAlive)).toEqual([]);
  expect(textOf(await via(replicas[2].url, client).call('echo', { text: 'back' }))).toBe('back');
});

test('promise 6: large and exact payloads pass a second replica unchanged, and a slow reader holds the server back', async () => {
  const { replicas, open } = await startCluster({ main: fixture().config });
  const client = via(replicas[1].url, await open(replicas[0]));
  const args = `{"n":9007199254740993,"text":"žluťoučký 🐎${'x'.repeat(3_000_000)}"}`;
  const reply = client.post(
    `{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"mirror","arguments":${args}}}`,
    { Accept: 'application/json' },
  );
  expect((await reply.done).text.includes(args)).toBe(true);

  const stream = await client.listen();
  stream.stopReading();
  await client.call('later', { tool: 'emit', args: { count: 2000, bytes: 50_000 } });
  // Only back-pressure that reaches the owner makes it give events up.
  await expect
    .poll(async () => (await replicas[0].sessions())[0].queuedEvents, { timeout: 60_000 })
    .toBeGreaterThan(0);
});

test('modern clients find their scope, their parked call and their task', async () => {
  const legacy = await eraServer('legacy');
  const shared = await eraServer('legacy', { settings: { mode: 'shared' } });
  const modern = await eraServer('modern', { settings: { mode: 'shared' } });
  const { url, replicas } = await startCluster({
    legacy: legacy.config,
    shared: shared.config,
    modern: modern.config,
  });

  const scoped = new ModernClient(`${url}/mcp/legacy`, { scope: 'job' });
  const together = await Promise.all(SIX.map(() => scoped.call('count')));
  expect(together.map(textOf).sort()).toEqual(SIX);

  for (const client of [scoped, new ModernClient(`${url}/mcp/shared`)]) {
    const args = { rounds: [['elicitation'], ['elicitation']] };
    let result = await client.call('ask', args);
    while (result.resultType === 'input_required') {
      const inputResponses = Object.fromEntries(
        Object.keys(result.inputRequests).map((key) => [key, ACCEPT]),
      );
      result = await client.call('ask', args, { requestState: result.requestState, inputResponses });
    }
    expect(jsonOf(result)).toEqual([[ACCEPT], [ACCEPT]]);
  }
  expect(shared.received('tools/call')).toHaveLength(1);

  const capabilities = { extensions: { 'io.modelcontextprotocol/tasks': {} } };
  const at = (index: number) => new ModernClient(`${replicas[index].url}/mcp/modern`, { capabilities });
  const { taskId } = await at(0).call('task');
  expect((await at(1).request('tasks/get', { taskId })).result).toMatchObject({ status: 'completed' });
  expect((await at(2).request('tasks/get', { taskId: 'other' })).error.message).toBe('Task not found');

  // In this era, closing the stream is the cancellation.
  for (const replica of replicas) {
    const client = new ModernClient(`${replica.url}/mcp/legacy`, { scope: 'job' });
    (await client.start('tools/call', { name: 'hold', _meta: { progressToken: 1 } }).begun).drop();
  }
  await expect.poll(legacy.aborted).toHaveLength(3);
});

test('one stream of a page carries sessions of every replica', async () => {
  const cluster = await startCluster({ main: fixture().config });
  const api = apiOf(cluster);
  const sessions = [await api.connect(), await api.connect(), await api.connect()];
  for (const replica of cluster.replicas) await expect.poll(() => replica.count('session.opened')).toBe(1);
  const unknown = crypto.randomUUID();
  const stream = await api.events(`sessions=${[...sessions.map(({ id }) => id), unknown]}`);
  const answersOf = ({ id }) =>
    stream.messages
      .filter(({ sessionId, type }) => sessionId === id && type === 'message')
      .map(({ data }) => data.result);
  for (const session of sessions) {
    await session.initialize();
    await session.call('big', { bytes: 500_000 });
    await session.call('count');
  }
  for (const session of sessions) {
    await expect.poll(() => answersOf(session).length).toBe(3);
    expect(
      answersOf(session)
        .slice(1)
        .map((result) => textOf(result).length)
        .sort(),
    ).toEqual([1, 500_000]);
  }
  expect(stream.messages).toContainEqual({ type: 'unknown_session', data: {}, sessionId: unknown });

  const single = await api.open();
  await answerOn(single.stream, await single.session.call('count'));
  await single.session.disconnect();
  await single.stream.done;

  await cluster.kill(0);
  await stream.done.catch(() => {});
  await expect.poll(() => cluster.replicas[1].count('replica.gone')).toBe(1);
  const again = await apiOf(cluster.replicas[1]).events(`sessions=${sessions.map(({ id }) => id)}`);
  await eventOn(again, 'unknown_session');
  await expect.poll(() => again.messages.filter(({ type }) => type === 'attached').length).toBe(2);
});

test("a page's login returns through any replica", async () => {
  const site = await startSite();
  const cluster = await startCluster({ main: { url: site.url } });
  const [owner, ...others] = cluster.replicas;
  const session = await apiOf(owner).connect();
  const stream = await session.listen();
  await session.initialize();
  const { url, state } = await eventOn(stream, 'auth_challenge');
  const returnTo = `${others[0].url}/page`;
  expect((await apiOf(others[0]).post('login', { state, returnTo })).status).toBe(200);
  const callback = (await authorize(url)).replace(owner.url, others[1].url);
  expect((await fetch(callback, { redirect: 'manual' })).headers.get('location')).toBe(returnTo);
  expect(textOf((await answerOn(stream, await session.call('read'))).result)).toBe('user-1');
  expect((await fetch(callback, { redirect: 'manual' })).status).toBe(404);
});

test('DELETE ends a session everywhere, and an id is nothing to another principal', async () => {
  const { replicas, open, kill, store } = await startCluster(
    { main: fixture().config },
    { moorage: { tokens: tokensFor('ada', 'bob') } },
  );
  const statuses = (client, token, among = replicas) =>
    Promise.all(among.map(async ({ url }) => (await via(url, client, token).start('echo').done).status));

  const ended = await open(replicas[0], '/mcp/main', 'ada');
  expect(await statuses(ended, 'ada')).toEqual([200, 200, 200]);
  expect(await statuses(ended, 'bob')).toEqual([404, 404, 404]);
  expect((await via(replicas[1].url, ended, 'ada').delete()).status).toBe(200);
  expect(await statuses(ended, 'ada')).toEqual([404, 404, 404]);
  await expect.poll(() => store.command('KEYS', '*record*')).toEqual([]);

  const orphan = await open(replicas[0], '/mcp/main', 'ada');
  await kill(0);
  const survivors = replicas.slice(1);
  for (const replica of survivors) await expect.poll(() => replica.count('replica.gone')).toBe(1);
  expect(await statuses(orphan, 'bob', survivors)).toEqual([404, 404]);
  expect(await statuses(orphan, TOKEN, survivors)).toEqual([404, 404]);
  expect(survivors.map((replica) => replica.count('session.opened'))).toEqual([0, 0]);
  expect(await statuses(orphan, 'ada', survivors)).toEqual([200, 200]);
  await expect.poll(() => survivors.map((replica) => replica.count('session.opened')).sort()).toEqual([0, 1]);
  await via(survivors[0].url, orphan, 'ada').delete();
  expect(await statuses(orphan, 'ada', survivors)).toEqual([404, 404]);
});

test('calls cost no trip to the store, and its password reaches no log and no server', async () => {
  const { store, replicas, open } = await startCluster({ main: fixture({ inheritEnv: true }).config });
  const client = await open();
  await countSix((tool) => client.call(tool));
  await store.command('CONFIG', 'RESETSTAT');
  for (let call = 0; call < 60; call++) await client.call('count');
  // Every script that touches a record reads it with HMGET.
  expect(await store.command('INFO', 'commandstats')).not.toContain('hmget');

  expect(textOf(await client.call('inspect'))).not.toContain(PASSWORD);
  await store.kill();
  for (const replica of replicas) {
    await expect.poll(() => replica.count('store.down')).toBe(1);
    expect(JSON.stringify(replica.output)).not.toContain(PASSWORD);
  }
});

test('only a holder of its secret speaks to a replica as another, and the client still needs its token', async () => {
  const { store, replicas, open } = await startCluster({ main: fixture().config });
  const client = via(replicas[1].url, await open(replicas[0]));
  const cards = (await store.command('HVALS', 'moorage:v1:replicas')).map((card) => JSON.parse(card));
  const { id, secret } = cards.find(({ origin }) => origin === replicas[1].url);
  const statusWith = async (headers) =>
    (await client.post({ jsonrpc: '2.0', id: 1, method: 'ping' }, headers).done).status;
  expect(await statusWith({ 'Moorage-Peer': `${id} wrong owner` })).toBe(403);
  expect(await statusWith({ 'Moorage-Peer': `${id} ${secret} owner`, Authorization: undefined })).toBe(401);
  // What has been forwarded once is never forwarded again.
  expect(await statusWith({ 'Moorage-Peer': `${id} ${secret} owner` })).toBe(421);
});
