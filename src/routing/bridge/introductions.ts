// How each era's way of introducing a client or a server reads in the other.
import { request, result } from '../../message/build.js';
import {
  LATEST_LEGACY_VERSION,
  LEGACY_VERSIONS,
  META,
  MODERN_VERSION,
  metaOf,
  TASKS_EXTENSION,
} from '../../message/era.js';
import { isObject, type JsonObject, objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { Handshake, MAX_HANDSHAKE_BYTES, MOORAGE_INFO } from '../handshake.js';

const MAX_CACHED_HANDSHAKES = 64;
const handshakes = new Map<string, Handshake>();

/** Tasks differ between the eras, so neither side hears that the other has them. */
function withoutTasks(capabilities: unknown): JsonObject {
  const { tasks: _legacy, extensions, ...rest } = objectIn(capabilities);
  const { [TASKS_EXTENSION]: _modern, ...others } = objectIn(extensions);
  return Object.keys(others).length > 0 ? { ...rest, extensions: others } : rest;
}

/** The legacy handshake for the client of a modern request, or what is wrong with it. */
export function handshakeFor(modern: Message): Handshake | string {
  const capabilities = metaOf(modern)[META.capabilities];
  const key = JSON.stringify(capabilities);
  if (key.length > MAX_HANDSHAKE_BYTES) return 'The capabilities may be at most 256 KiB';
  let handshake = handshakes.get(key);
  if (!handshake) {
    if (handshakes.size >= MAX_CACHED_HANDSHAKES) handshakes.clear();
    handshake = Handshake.own(withoutTasks(capabilities), false);
    handshakes.set(key, handshake);
  }
  return handshake;
}

/** What every modern request of a legacy client carries in `_meta`. */
export function metaFor({ message }: Handshake): JsonObject {
  const { capabilities, clientInfo } = message.params;
  return {
    [META.version]: MODERN_VERSION,
    [META.capabilities]: withoutTasks(capabilities),
    [META.clientInfo]: isObject(clientInfo) ? clientInfo : MOORAGE_INFO,
  };
}

export function discoverFor(handshake: Handshake): Message {
  return request('server/discover', { _meta: metaFor(handshake) });
}

/** The version to answer an `initialize` with, where Moorage answers it. */
function agreedVersion(initialize: Message): string {
  return (
    LEGACY_VERSIONS.find((version) => version === initialize.params.protocolVersion) ?? LATEST_LEGACY_VERSION
  );
}

export interface ServerIntroduction {
  readonly capabilities: unknown;
  readonly serverInfo: unknown;
  readonly instructions: unknown;
}

/** Reads an answer to `initialize` or to `server/discover`. */
export function introductionIn({ result }: Message): ServerIntroduction {
  const { capabilities, instructions } = result;
  const serverInfo = result.serverInfo ?? objectIn(result._meta)[META.serverInfo] ?? MOORAGE_INFO;
  return { capabilities, serverInfo, instructions };
}

/** The same introduction, for a client of the other era. */
export function acrossEras(greeting: Message): ServerIntroduction {
  const introduction = introductionIn(greeting);
  return { ...introduction, capabilities: withoutTasks(introduction.capabilities) };
}

export function initializeResult(initialize: Message, introduction: ServerIntroduction): Message {
  return result({ protocolVersion: agreedVersion(initialize), ...introduction });
}

export function discoverResult({ serverInfo, ...introduction }: ServerIntroduction): Message {
  return result({
    resultType: 'complete',
    supportedVersions: [MODERN_VERSION],
    ...introduction,
    ttlMs: 0,
    cacheScope: 'private',
    _meta: { [META.serverInfo]: serverInfo },
  });
}
