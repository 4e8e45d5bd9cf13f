import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { modernMeta } from '../echo/handshake.js';
import { wrongAnswer } from '../echo/tools.js';
import { messagesOf } from '../gateway/answers.js';
import { type Endpoint, HttpConnection } from '../gateway/http-connection.js';
import { modernEndpoint, openModern, postOnce } from '../gateway/session.js';
import { type Part, readLines } from '../lines.js';
import { unload } from './cargo.js';
import { Inbox, type Line, shakeHands, type Wire } from './wire.js';

const DATA = Buffer.from('data: ');

/** Gives each line a connection of its own. */
function overHttp(
  endpointFor: (method: string, tool: string) => Endpoint,
  lineOn: (connection: HttpConnection) => Line,
): Wire {
  const connections: HttpConnection[] = [];
  return {
    line(method, tool) {
      const connection = new HttpConnection(endpointFor(method, tool));
      connections.push(connection);
      return lineOn(connection);
    },
    hangUp() {
      for (const connection of connections.splice(0)) connection.close();
    },
  };
}

const answeredInPlace =
  (connection: HttpConnection): Line =>
  async (message) => {
    const response = await connection.postParts(message);
    return messagesOf({ ...response, body: unload(response.body) });
  };

const answeredOnStream =
  (inbox: Inbox, wrap: (message: readonly Part[]) => readonly Part[]) =>
  (connection: HttpConnection): Line =>
  async (message, id) => {
    const accepted = connection.postParts(wrap(message)).then(({ status, body }) => {
      if (status !== 202) throw wrongAnswer('status 202', `${status} ${body}`);
    });
    return (await Promise.all([inbox.expect(id), accepted]))[0];
  };

async function listen(url: URL, { headers }: Endpoint, onData: (data: Buffer) => void): Promise<void> {
  const request = get(url, { headers: { ...headers, Accept: 'text/event-stream' }, agent: false });
  const [stream] = (await once(request, 'response')) as [IncomingMessage];
  // The stream ends with the gateway, whose exit is reported elsewhere.
  for (const side of [request, stream]) side.on('error', () => {});
  readLines(stream, (line) => {
    if (DATA.equals(line.subarray(0, DATA.length))) onData(line.subarray(DATA.length));
  });
}

export const sessionWire = (session: Endpoint): Wire => overHttp(() => session, answeredInPlace);

export async function modernWire(gateway: Endpoint): Promise<Wire> {
  await openModern(gateway, 'carry');
  const endpointFor = (method: string, tool: string): Endpoint =>
    modernEndpoint(gateway, method, method === 'tools/call' ? tool : undefined);
  return { ...overHttp(endpointFor, answeredInPlace), meta: modernMeta };
}

export async function oldSseWire(gateway: Endpoint): Promise<Wire> {
  const inbox = new Inbox();
  const url = await new Promise<URL>((resolve, reject) => {
    const onData = (data: Buffer): void =>
      data.toString('latin1', 0, 1) === '{' ? inbox.read(data) : resolve(new URL(`${data}`, gateway.url));
    listen(gateway.url, gateway, onData).catch(reject);
  });
  const lineOn = answeredOnStream(inbox, (message) => message);
  return shakeHands(overHttp(() => ({ ...gateway, url }), lineOn));
}

export async function browserWire(gateway: Endpoint): Promise<Wire> {
  const at = (route: string): Endpoint => ({ ...gateway, url: new URL(`/api/mcp/${route}`, gateway.url) });
  const { sessionId } = JSON.parse(`${(await postOnce(at('connect'), '{"server":"echo"}')).body}`);
  const inbox = new Inbox();
  await listen(at(`events?sessionId=${sessionId}`).url, gateway, (data) => inbox.read(data, true));
  const lineOn = answeredOnStream(inbox, (message) => [
    `{"sessionId":"${sessionId}","message":`,
    ...message,
    '}',
  ]);
  return shakeHands(overHttp(() => at('send'), lineOn));
}
