import { type JsonObject, objectIn } from './json.js';
import type { Message } from './message.js';

export type Era = 'legacy' | 'modern';

export const MODERN_VERSION = '2026-07-28';
export const LATEST_LEGACY_VERSION = '2025-11-25';
export const LEGACY_VERSIONS: readonly string[] = [
  LATEST_LEGACY_VERSION,
  '2025-06-18',
  '2025-03-26',
  '2024-11-05',
];

/** The keys under `_meta` that the modern era defines. */
export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;

export function metaOf(message: Pick<Message, 'params'>): Readonly<JsonObject> {
  return objectIn(message.params._meta);
}

/** A modern request names its protocol version itself. */
export function isModern(request: Message): boolean {
  return metaOf(request)[META.version] !== undefined;
}

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

/** Each list: the key of its entries, and the capability that offers it. */
export const LISTS: ReadonlyMap<string, { readonly key: string; readonly capability: string }> = new Map([
  ['tools/list', { key: 'tools', capability: 'tools' }],
  ['prompts/list', { key: 'prompts', capability: 'prompts' }],
  ['resources/list', { key: 'resources', capability: 'resources' }],
  ['resources/templates/list', { key: 'resourceTemplates', capability: 'resources' }],
]);

/** The requests that a modern server may answer with `input_required`. */
export function mayNeedInput(method: string): boolean {
  return method === 'tools/call' || method === 'prompts/get' || method === 'resources/read';
}
