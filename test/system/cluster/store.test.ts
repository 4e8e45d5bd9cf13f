import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, fetch } from 'undici';
import { expect, test } from 'vitest';
import { replicaSettings } from '../../../src/config/replicas.js';
import { Cluster } from '../../../src/gateway/cluster/cluster.js';
import { ModernClient } from '../../eras/modern-client.js';
import { certificate } from '../../remote/certificate.js';
import { runCli } from '../../support/cli.js';
import { FIXTURE, fixture, scratch, textOf } from '../../support/fixture.js';
import { gatewayFor, TOKEN } from '../../support/gateway.js';
import { HttpClient, initialize, toolCall } from '../../support/http-client.js';
import { startProxy } from '../../support/tcp-proxy.js';
import { PASSWORD, STATE_LOST, startCluster, startStore, via } from './harness.js';

/** A cluster whose first replica reaches the store through a proxy. */
async function withWeakLink(mcpServers: object) {
  let link: Awaited<ReturnType<typeof startProxy>>;
  const storeFor = async (store, index: number) => {
    if (index > 0) return store.url;
    link = await startProxy(`http://127.0.0.1:${store.port}`);
    return store.urlAt(new URL(link.url).port);
  };
  return { ...(await startCluster(mcpServers, { storeFor })), link };
}

test('a store that is down for 20 s and comes back empty ends no session', async () => {
  const { url, store, replicas, open, kill } = await startCluster({ main: fixture().config });
  const clients = [
    await open(replicas[0]),
    await open(replicas[1]),
    new ModernClient(`${url}/mcp/main`, { scope: 'job' }),
  ];
  const counts = new Map();
  const countAll = async () => {
    for (const client of clients) {
      counts.set(client, (counts.get(client) ?? 0) + 1);
      expect(textOf(await client.call('count'))).toBe(`${counts.get(client)}`);
    }
  };
  await countAll();
  await store.kill();
  const end = Date.now() + 20_000;
  clients.push(await open(replicas[0]));
  const stranger = new HttpClient(`${url}/mcp/main`, TOKEN);
  stranger.sessionId = crypto.randomUUID();
  expect(await stranger.start('echo').done).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
  while (Date.now() < end) await Promise.all([countAll(), sleep(250)]);

  await store.start();
  while (replicas.some((replica) => replica.count('store.up') === 0)) await countAll();
  await expect.poll(() => store.command('KEYS', '*record*')).toHaveLength(4);
  await countAll();
  expect((await stranger.start('echo').done).status).toBe(404);
  expect(replicas.map((replica) => replica.count('session.closed'))).toEqual([0, 0, 0]);

  await kill(0);
  await expect(clients[3].call('count')).rejects.toMatchObject(STATE_LOST);
  expect(textOf(await clients[3].call('count'))).toBe('1');
});

test('a store that hangs or is flushed ends no session', async () => {
  const { store, replicas, open } = await startCluster({ main: fixture().config });
  const client = await open(replicas[0]);
  store.signal('SIGSTOP');
  for (const [index, { url }] of replicas.entries())
    expect(textOf(await via(url, client).call('count'))).toBe(`${index + 1}`);
  store.signal('SIGCONT');

  const other = await open(replicas[0]);
  await store.command('FLUSHALL');
  for (const [index, { url }] of replicas.entries())
    expect(textOf(await via(url, other).call('count'))).toBe(`${index + 1}`);
  await expect.poll(() => store.command('KEYS', '*record*')).toHaveLength(2);
});

test('a replica that is cut off from the store keeps its sessions', async () => {
  const { link, store, replicas, open } = await withWeakLink({ main: fixture().config });
  const before = await open(replicas[0]);
  await before.call('count');
  link.goDown();
  await expect.poll(() => store.command('KEYS', '*lease*')).toHaveLength(2);
  const during = await open(replicas[0]);
  await during.call('count');
  for (const count of ['2', '3', '4'])
    for (const client of [before, during]) expect(textOf(await client.call('count'))).toBe(count);

  link.comeBack();
  await expect.poll(() => store.command('KEYS', '*record*')).toHaveLength(2);
  for (const client of [before, during]) expect(textOf(await client.call('count'))).toBe('5');
});

test('promise 5: state that never reached the store is not lost in silence', async () => {
  const { link, replicas, open, kill } = await withWeakLink({ main: fixture().config });
  const session = await open(replicas[0]);
  const scope = (origin: string) => new ModernClient(`${origin}/mcp/main`, { scope: 'job' });
  for (let turn = 0; turn < 3; turn++) await scope(replicas[0].url).call('echo');
  link.goDown();
  await Promise.all([via(replicas[0].url, session).call('count'), scope(replicas[0].url).call('count')]);
  await kill(0);
  for (const client of [session, scope(replicas[1].url)]) {
    await expect(client.call('count')).rejects.toMatchObject(STATE_LOST);
    expect(textOf(await client.call('count'))).toBe('1');
  }
});

test('replicas that serve TLS forward to each other over it', async () => {
  const store = await startStore();
  const start = async () => {
    const { cert, key } = certificate();
    const tls = { certFile: join(scratch(), 'cert.pem'), keyFile: join(scratch(), 'key.pem') };
    writeFileSync(tls.certFile, cert);
    writeFileSync(tls.keyFile, key);
    const { gateway } = await gatewayFor(
      { main: fixture().config },
      { moorage: { tls, replicas: { store: store.url } } },
    );
    const dispatcher = new Agent({ connect: { ca: cert } });
    const common = { Authorization: `Bearer ${TOKEN}`, 'Content-Type': 'application/json' };
    return (message: object, headers = {}) =>
      fetch(gateway.urlOf('main'), {
        dispatcher,
        method: 'POST',
        headers: { ...common, ...headers },
        body: JSON.stringify(message),
      });
  };
  const [first, second] = [await start(), await start()];
  const session = { 'Mcp-Session-Id': (await first(initialize())).headers.get('mcp-session-id') };
  await first(toolCall(1, 'count'), session);
  expect(textOf((await (await second(toolCall(2, 'count'), session)).json()).result)).toBe('2');
});

test('a replica that cannot work says why, and names no password', async () => {
  const store = await startStore();
  const refusal = async (url: string) => {
    const args = ['serve', '--port', '0', '--', process.execPath, FIXTURE];
    const { code, stderr } = await runCli(args, { env: { MOORAGE_STORE_URL: url } });
    expect(code).not.toBe(0);
    expect(stderr).not.toContain(PASSWORD);
    return stderr;
  };
  expect(await refusal(store.url.replace('redis', 'http'))).toContain('MOORAGE_STORE_URL must be a URL');
  expect(await refusal(store.url.replace('@', 'x@'))).toMatch(/Cannot use the store at .*WRONGPASS/);
  const settings = replicaSettings({ store: store.url });
  await expect(Cluster.create(undefined, settings, '0.0.0.0')).rejects.toThrow('Set MOORAGE_REPLICA_ADDRESS');
  await store.kill();
  expect(await refusal(store.url)).toMatch(/Cannot use the store at .*ECONNREFUSED/);
});
