import { expect, test } from 'vitest';
import { fixture, jsonOf } from '../support/fixture.js';
import { toolCall } from '../support/http-client.js';
import { teamGateway } from './team.js';

test('at maxConnections a greedy principal has half, and its queue holds nobody else up', async () => {
  const { ada, bob, gateway, living } = await teamGateway({ main: fixture({ maxConnections: 2 }).config });
  const first = await ada.connect();
  await first.listen();
  const queued = ada.connect();
  const page = await ada.page.connect();
  await expect.poll(() => gateway.stats().servers.main.waiting).toBe(2);
  await (await bob.connect()).call('echo');
  expect(living()).toHaveLength(2);

  await page.disconnect();
  await first.delete();
  await (await queued).call('echo');
});

test('a wait at the share names it, spares do not get round it, and the config can lift it', async () => {
  const settings = { maxConnections: 3, acquireTimeout: 100, warm: 1 };
  const limits = (maxConnections: number) => ({ limits: { perPrincipal: { maxConnections } } });
  const { ada, reload, living } = await teamGateway({ main: fixture(settings).config }, limits(1));
  await ada.connect();
  await expect.poll(living).toHaveLength(2);
  await expect(ada.connect()).rejects.toThrow("this principal's maxConnections (1)");
  reload(limits(3));
  await ada.connect();
  await ada.connect();
});

test("at its share a principal gives up its own idle connection, not another's", async () => {
  const limits = { perPrincipal: { maxConnections: 1 } };
  const { ada, bob } = await teamGateway({ main: fixture({ era: 'legacy' }).config }, { limits });
  const pid = async (who, scope) => jsonOf(await who.modern('/mcp/main', { scope }).call('inspect')).pid;
  const [his, hers] = [await pid(bob, 'a'), await pid(ada, 'a')];
  expect(await pid(ada, 'b')).not.toBe(hers);
  expect(await pid(bob, 'a')).toBe(his);
});

test("at maxConcurrency the others get every second turn, however long one principal's queue is", async () => {
  const server = fixture({ mode: 'shared', maxConcurrency: 1 });
  const { ada, bob, gateway } = await teamGateway({ main: server.config });
  const [hers, his] = [await ada.connect(), await bob.connect()];
  const batch = (text: string, length: number) =>
    Array.from({ length }, (_, id) => toolCall(id, 'echo', { text }));
  const waiting = () => gateway.stats().servers.main.waiting;
  const replies = [hers.post([toolCall('first', 'wait', { name: 'a' }), ...batch('a', 5)])];
  await expect.poll(waiting).toBe(5);
  replies.push(his.post(batch('b', 2)));
  await expect.poll(waiting).toBe(7);
  await hers.notify('notifications/cancelled', { requestId: 'first' });
  await Promise.all(replies.map(({ done }) => done));
  expect(
    server
      .calls('echo')
      .map(({ params }) => params.arguments.text)
      .join(''),
  ).toBe('babaaaa');
});
