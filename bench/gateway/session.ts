import {
  initializedNotification,
  initializeParams,
  MODERN_VERSION,
  modernMeta,
  PROTOCOL_VERSION,
} from '../echo/handshake.js';
import { wrongAnswer } from '../echo/tools.js';
import { nextSerial } from '../load.js';
import { messagesOf, resultOf } from './answers.js';
import { type Endpoint, HttpConnection } from './http-connection.js';
import type { HttpResponse } from './response-parser.js';

/** Shakes hands and lists the tools, as a client does. Returns the endpoint with the session's headers. */
export async function openSession(gateway: Endpoint): Promise<Endpoint> {
  const { head } = await request(gateway, 'initialize', initializeParams);
  const sessionId = /^mcp-session-id: *(\S+)/im.exec(head)?.[1];
  const session = {
    url: gateway.url,
    headers: {
      ...gateway.headers,
      'MCP-Protocol-Version': PROTOCOL_VERSION,
      ...(sessionId && { 'Mcp-Session-Id': sessionId }),
    },
  };
  const accepted = await postOnce(session, initializedNotification);
  if (accepted.status !== 202) throw wrongAnswer('status 202', `${accepted.status} ${accepted.body}`);
  await request(session, 'tools/list', {});
  return session;
}

/** Discovers the server and lists its tools. Returns the endpoint with the headers of a modern call to `tool`. */
export async function openModern(gateway: Endpoint, tool: string): Promise<Endpoint> {
  for (const method of ['server/discover', 'tools/list']) {
    await request(modernEndpoint(gateway, method), method, { _meta: modernMeta });
  }
  return modernEndpoint(gateway, 'tools/call', tool);
}

export function modernEndpoint({ url, headers }: Endpoint, method: string, tool?: string): Endpoint {
  const named = tool && { 'Mcp-Name': tool };
  return {
    url,
    headers: { ...headers, 'MCP-Protocol-Version': MODERN_VERSION, 'Mcp-Method': method, ...named },
  };
}

async function request(endpoint: Endpoint, method: string, params: object): Promise<HttpResponse> {
  const id = nextSerial();
  const response = await postOnce(endpoint, JSON.stringify({ jsonrpc: '2.0', id, method, params }));
  resultOf(messagesOf(response), id);
  return response;
}

export function postOnce(endpoint: Endpoint, body: string): Promise<HttpResponse> {
  const connection = new HttpConnection(endpoint);
  return connection.post(body).finally(() => connection.close());
}
