import { expect, onTestFinished } from 'vitest';
import { startGateway } from '../../src/gateway/index.js';
import { fixture } from './fixture.js';
import { http } from './http.js';
import { HttpClient } from './http-client.js';
import { isAlive } from './processes.js';

export const TOKEN = 'token-for-tests';

/** A gateway in this process, on a free port, with no catalog unless given a `catalogFolder`. The test fails if a server outlives it. */
export async function gatewayFor(mcpServers, options = {}) {
  const events = [];
  const eventsOf = (type: string) => events.filter((event) => event.type === type);
  const pids = (): number[] => eventsOf('connection.opened').flatMap(({ pid }) => pid ?? []);
  const onEvent = (event) => events.push(event);
  const gateway = await startGateway({
    mcpServers,
    port: 0,
    token: TOKEN,
    catalogFolder: false,
    onEvent,
    ...options,
  });
  onTestFinished(async () => {
    await gateway.close({ drainTimeout: 0 });
    expect(pids().filter(isAlive)).toEqual([]);
  });
  const client = (name = Object.keys(mcpServers)[0]) => new HttpClient(gateway.urlOf(name), gateway.token);
  return {
    gateway,
    eventsOf,
    /** Every process that was started, oldest first. */
    pids,
    living: () => pids().filter(isAlive),
    sessions: () => gateway.stats().sessions,
    /** A client that has sent nothing yet. */
    client,
    connect: (name?: string, params?: object) => client(name).handshake(params),
    /** A round trip on a new socket, by whose end the gateway has seen every socket that closed before it. */
    caughtUp: () => http(`${gateway.url}/healthz`),
  };
}

/** A gateway with the fixture as its one server, `main`. `moorage` holds the gateway's own settings. */
export async function gatewayWithFixture(settings = {}, moorage = {}) {
  const server = fixture(settings);
  return { server, ...(await gatewayFor({ main: server.config }, { moorage })) };
}
