import { expect, test } from 'vitest';
import { failure, inspect, questionOn, STUBBORN_TREE } from '../gateway/helpers.js';
import { daemonFor } from '../support/cli.js';
import { fixture, jsonOf, textOf } from '../support/fixture.js';
import { TOKEN } from '../support/gateway.js';
import { HttpClient, initialize } from '../support/http-client.js';
import { descendantsOf, isAlive } from '../support/processes.js';

async function signal(daemon, name = 'SIGTERM') {
  daemon.child.kill(name);
  await expect.poll(() => daemon.output.stderr).toContain('draining');
}

async function withEndlessCall(settings?: object) {
  const daemon = await daemonFor(fixture(settings).config);
  const client = await daemon.connect();
  const { pid } = await inspect(client);
  return { daemon, pid, call: await client.start('wait', { name: 'never' }).begun };
}

test('promise 1: on SIGTERM a running call finishes, question and all, while new work is refused', async () => {
  const daemon = await daemonFor(fixture().config);
  const client = await daemon.connect();
  const { pid } = await inspect(client);
  const main = await client.listen();
  const call = client.start('ask');
  const question = await questionOn(call);
  await signal(daemon);

  expect((await new HttpClient(client.url, TOKEN).post(initialize()).done).status).toBe(503);
  await expect(client.call('echo')).rejects.toMatchObject({ data: { code: 'CLOSED', outcome: 'not-sent' } });
  await client.respond(question, { action: 'decline' });
  expect(jsonOf((await call.answer()).result).result).toEqual({ action: 'decline' });
  await main.done;
  expect(await daemon.exited).toMatchObject({ code: 0 });
  expect(isAlive(pid)).toBe(false);
});

test('a large result that is still being read at the end of the drain arrives whole', async () => {
  const daemon = await daemonFor(fixture().config);
  const client = await daemon.connect();
  const call = await client.start('big', { bytes: 20_000_000 }).begun;
  call.stopReading();
  await signal(daemon);
  await expect.poll(() => daemon.output.stderr).toContain('session.closed');
  call.readOn();
  expect(textOf((await call.answer()).result)).toHaveLength(20_000_000);
  expect(await daemon.exited).toMatchObject({ code: 0 });
});

async function withAnswerUnread(settings?: object) {
  const server = fixture(settings);
  const daemon = await daemonFor(server.config);
  const client = await daemon.connect();
  const call = client.start('ask');
  const question = await questionOn(call);
  call.drop();
  await client.call('echo');
  await signal(daemon);
  await client.respond(question, { action: 'decline' });
  await expect.poll(() => server.pids().filter(isAlive)).toEqual([]);
  return { daemon, client, call };
}

test('promise 1: a drain waits for a client that comes back for its answer within the grace', async () => {
  const { daemon, client, call } = await withAnswerUnread({ drainTimeout: '1h' });
  const resumed = await client.listen(call.lastEventId);
  expect(jsonOf((await resumed.answer()).result).result).toEqual({ action: 'decline' });
  expect(await daemon.exited).toMatchObject({ code: 0 });
});

test.each([{ drainTimeout: '3s' }, { drainTimeout: '1h', detachGrace: '3s' }])(
  'a drain waits no longer for an absent client than %o allows',
  async (settings) => {
    const { daemon } = await withAnswerUnread(settings);
    expect(await daemon.exited).toMatchObject({ code: 0 });
  },
);

test('at drainTimeout a running call gets an error, and the daemon exits', async () => {
  const { daemon, pid, call } = await withEndlessCall({ drainTimeout: 300 });
  daemon.child.kill('SIGTERM');
  expect(await call.answer()).toMatchObject({ error: { data: { code: 'CLOSED', outcome: 'unknown' } } });
  expect(await daemon.exited).toMatchObject({ code: 0 });
  expect(isAlive(pid)).toBe(false);
});

test('a second signal cuts the drain short', async () => {
  const { daemon, pid, call } = await withEndlessCall({ drainTimeout: '1h' });
  await signal(daemon, 'SIGINT');
  daemon.child.kill('SIGINT');
  expect(await call.answer()).toMatchObject({ error: failure('CLOSED') });
  expect(await daemon.exited).toMatchObject({ code: 0 });
  expect(isAlive(pid)).toBe(false);
});

test('it serves on, and still stops, once the reader of its log has gone', async () => {
  const daemon = await daemonFor(fixture().config);
  daemon.child.stderr.destroy();
  expect(textOf(await (await daemon.connect()).call('count'))).toBe('1');
  daemon.child.kill('SIGTERM');
  expect(await daemon.exited).toMatchObject({ code: 0 });
});

test("promise 2: SIGKILL of the daemon ends a stubborn tree, and spares another daemon's servers", async () => {
  const [killed, spared] = await Promise.all([daemonFor(STUBBORN_TREE), daemonFor(fixture().config)]);
  const [, client] = await Promise.all([killed.connect(), spared.connect()]);
  await client.call('count');
  const tree = descendantsOf(killed.pid);
  expect(tree.length).toBeGreaterThanOrEqual(3);
  killed.child.kill('SIGKILL');
  await expect.poll(() => tree.filter(isAlive), { timeout: 10_000 }).toEqual([]);
  expect(textOf(await client.call('count'))).toBe('2');
});
