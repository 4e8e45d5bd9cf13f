import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { fixture } from '../../support/fixture.js';
import { gatewayFor } from '../../support/gateway.js';
import { http } from '../../support/http.js';
import { startStore } from './harness.js';

// The replica runs in this process, so whatever holds a test back holds its timers back too.

async function startReplica() {
  const replicas = { store: (await startStore()).url, leaseTime: '3s' };
  return (await gatewayFor({ main: fixture().config }, { moorage: { replicas } })).gateway;
}

test('a replica with nothing to drain still gives a balancer time to see /readyz fail', async () => {
  const gateway = await startReplica();
  void gateway.close();
  await sleep(200);
  expect((await http(`${gateway.url}/readyz`)).status).toBe(503);
});

test('promise 1: a leaving replica cuts no idle connection while a balancer is still using them up', async () => {
  const gateway = await startReplica();
  const { hostname, port } = new URL(gateway.url);
  const sockets = Array.from({ length: 60 }, () => connect(Number(port), hostname).on('error', () => {}));
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));
  const closed = gateway.close();
  await expect.poll(() => http(`${gateway.url}/healthz`).catch(({ code }) => code)).toBe('ECONNREFUSED');

  for (const socket of sockets) {
    socket.write('GET /healthz HTTP/1.1\r\nHost: replica\r\n\r\n');
    const [response] = await Promise.all([text(socket), sleep(50)]);
    expect(response).toMatch(/^HTTP\/1.1 200 .*Connection: close/s);
  }
  await closed;
});

test('promise 1: a leaving replica cuts its idle connections before it waits for the store', async () => {
  const store = await startStore();
  const replicas = { store: store.url, leaseTime: '3s' };
  const { gateway } = await gatewayFor({ main: fixture().config }, { moorage: { replicas } });
  const { hostname, port } = new URL(gateway.url);
  const socket = connect(Number(port), hostname);
  socket.write('GET /healthz HTTP/1.1\r\nHost: replica\r\n\r\n');
  await once(socket, 'data');
  const cut = once(socket.resume(), 'close').then(() => 'cut');
  const closed = gateway.close().then(() => 'closed');
  await expect.poll(() => http(`${gateway.url}/healthz`).catch(({ code }) => code)).toBe('ECONNREFUSED');
  store.signal('SIGSTOP');

  expect(await Promise.race([cut, closed])).toBe('cut');
  store.signal('SIGCONT');
  await closed;
});
