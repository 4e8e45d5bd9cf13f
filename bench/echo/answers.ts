// What the echo server says, on either transport.
import { type Eras, MODERN_VERSION, VERSION_KEY } from './handshake.js';

export type Id = string | number;

export interface Request {
  id?: Id;
  method?: string;
  params: {
    protocolVersion: string;
    name: string;
    arguments: unknown;
    _meta?: { progressToken?: Id; [VERSION_KEY]?: string };
  };
}

const serverInfo = { name: 'echo', version: '1.0.0' };
const capabilities = { tools: {} };
const tools = ['echo', 'flood'].map((name) => ({ name, inputSchema: { type: 'object' } }));
export const cacheable = { resultType: 'complete', ttlMs: 60_000, cacheScope: 'public' };

export const isModern = ({ params }: Request): boolean => params?._meta?.[VERSION_KEY] !== undefined;

/** The echo tool's response, in the two parts between which its padding goes. The id is last, as in the official SDK's. */
export function echoParts(request: Request, text: string): [head: string, tail: string] {
  const type = isModern(request) ? ',"resultType":"complete"' : '';
  return [
    `{"result":{"content":[{"type":"text","text":${JSON.stringify(text).slice(0, -1)}`,
    `"}]${type}},"jsonrpc":"2.0","id":${JSON.stringify(request.id)}}`,
  ];
}

function resultFor(request: Request, eras: Eras): object | undefined {
  const { method, params } = request;
  if (eras === (isModern(request) ? 'legacy' : 'modern')) return undefined;
  if (method === 'initialize') return { protocolVersion: params.protocolVersion, capabilities, serverInfo };
  if (method === 'tools/list') return { tools, ...(isModern(request) && cacheable) };
  if (method === 'ping') return {};
  if (method !== 'server/discover') return undefined;
  const _meta = { 'io.modelcontextprotocol/serverInfo': serverInfo };
  return { supportedVersions: [MODERN_VERSION], capabilities, _meta, ...cacheable };
}

/** The response to anything but a call of one of its tools. */
export function responseTo(request: Request, eras: Eras): string {
  const result = resultFor(request, eras);
  const error = { code: -32601, message: `Not found: ${request.params?.name ?? request.method}` };
  return JSON.stringify({ ...(result ? { result } : { error }), jsonrpc: '2.0', id: request.id });
}
