import { expect, onTestFinished } from 'vitest';
import { createPool } from '../../src/index.js';
import { fixture, jsonOf } from '../support/fixture.js';
import { isAlive } from '../support/processes.js';
import { SDKS } from '../support/sdk-clients.js';

/** The test fails if a server outlives the pool. */
export function poolFor(mcpServers, handlers = {}) {
  const events = [];
  const eventsOf = (type) => events.filter((event) => event.type === type);
  const living = () =>
    eventsOf('connection.opened')
      .flatMap(({ pid }) => pid ?? [])
      .filter(isAlive);
  const pool = createPool({ mcpServers, onEvent: (event) => events.push(event), ...handlers });
  onTestFinished(async () => {
    await pool.close({ drainTimeout: 0 });
    expect(living()).toEqual([]);
  });
  return { pool, eventsOf, living };
}

/** A pool with the fixture as its one server, `main`. */
export function setUp({ flags = [], ...settings } = {}, handlers = {}) {
  const server = fixture(settings, ...flags);
  const { pool, eventsOf, living } = poolFor({ main: server.config }, handlers);
  const call = (tool, args, options) => pool.callTool('main', tool, args, options);
  return {
    pool,
    server,
    eventsOf,
    living,
    call,
    inspect: async (options) => jsonOf(await call('inspect', {}, options)),
    stats: () => pool.stats().servers.main,
    sent: (method) => server.received().filter((message) => message.method === method),
    /** Until the server has received `count` calls of the tool. */
    started: (tool, count = 1) => expect.poll(() => server.calls(tool).length).toBe(count),
    /** Until the connections that have closed did so for these reasons. */
    closed: (...reasons) =>
      expect.poll(() => eventsOf('connection.closed').map(({ reason }) => reason)).toEqual(reasons),
    connect: ({ scope, ...options } = {}) => SDKS[0].connect(pool.transport('main', { scope }), options),
  };
}

/** The error that a promise rejects with. */
export const failureOf = (promise) =>
  promise.then(
    (value) => expect.unreachable(`It resolved with ${JSON.stringify(value)}`),
    (error) => error,
  );

/** A client with no SDK under it, which picks its own ids. */
export async function bareClient(transport, protocolVersion = '2025-11-25') {
  const heard = [];
  transport.onmessage = (message) => heard.push(message);
  const send = (message) => transport.send({ jsonrpc: '2.0', ...message });
  await transport.start();
  const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'bare', version: '1' } };
  await send({ id: 'hello', method: 'initialize', params });
  await expect.poll(() => heard.length).toBe(1);
  await send({ method: 'notifications/initialized' });
  return { welcome: heard.pop(), heard, send };
}
