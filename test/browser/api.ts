import { expect } from 'vitest';
import { fixture } from '../support/fixture.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { http, Reply } from '../support/http.js';

export const HELLO = {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'page', version: '1.0.0' },
};

/** The data of each event of this type so far. */
export const dataIn = (stream: Reply, type: string) =>
  stream.messages.filter((event) => event.type === type).map(({ data }) => data);

export async function eventOn(stream: Reply, type: string, test = (_data) => true) {
  await expect.poll(() => dataIn(stream, type).some(test)).toBe(true);
  return dataIn(stream, type).find(test);
}

/** The browser API as it is on the wire. */
export function apiOf({ url }: { url: string }, token = TOKEN) {
  const auth = { 'x-mcp-remote-auth': `Bearer ${token}` };
  const post = (route: string, body: unknown, headers = {}) =>
    http(`${url}/api/mcp/${route}`, {
      method: 'POST',
      headers: { ...auth, 'Content-Type': 'application/json', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  const events = (query: string, headers = {}) =>
    new Reply(`${url}/api/mcp/events?${query}`, { headers: { ...auth, ...headers } }).begun;

  async function connect(target: object = { server: 'main' }) {
    const { sessionId } = await (await post('connect', target)).answer();
    expect(sessionId).toBeTypeOf('string');
    let nextId = 1;
    const send = (message: object) => post('send', { sessionId, message: { jsonrpc: '2.0', ...message } });
    /** Resolves with the request's id. */
    const request = async (method: string, params?: object) => {
      const id = nextId++;
      expect((await send({ id, method, params })).status).toBe(202);
      return id;
    };
    return {
      id: sessionId,
      send,
      request,
      initialize: () => request('initialize', HELLO),
      call: (name: string, args = {}) => request('tools/call', { name, arguments: args }),
      listen: (lastEventId?: string) => events(`sessionId=${sessionId}`, { 'Last-Event-ID': lastEventId }),
      disconnect: () => post('disconnect', { sessionId }),
    };
  }

  /** A session that has shaken hands, and its stream. */
  async function open(target?: object) {
    const session = await connect(target);
    const stream = await session.listen();
    await answerOn(stream, await session.initialize());
    return { session, stream };
  }
  return { post, events, connect, open };
}

export const answerOn = (stream: Reply, id: number) =>
  eventOn(stream, 'message', (message) => message.id === id && !message.method);

export async function browserGateway(settings = {}, ...flags: string[]) {
  const server = fixture(settings, ...flags);
  const rig = await gatewayFor({ main: server.config });
  return { server, ...rig, ...apiOf(rig.gateway) };
}

/** The numbers of the fixture's `emit`. */
export const numbersIn = (...streams: Reply[]): number[] =>
  streams.flatMap((stream) => dataIn(stream, 'message')).flatMap(({ params }) => params?.n ?? []);
