import { hash } from 'node:crypto';
import { request, rpcError } from '../message/build.js';
import { type Era, LATEST_LEGACY_VERSION, META, MODERN_VERSION, TASKS_EXTENSION } from '../message/era.js';
import { canonicalJson, isObject, type JsonObject, objectIn } from '../message/json.js';
import type { Message } from '../message/message.js';
import { INVALID_REQUEST } from '../message/rpc-codes.js';
import { VERSION } from '../version.js';

/** A handshake outlives its session's connections, and is kept through dormancy. */
export const MAX_HANDSHAKE_BYTES = 256 * 1024;

export const MOORAGE_INFO = { name: 'moorage', version: VERSION };

/** A request in Moorage's own name. */
export function ownRequest(era: Era, method: string, params?: JsonObject): Message {
  if (era === 'legacy') return request(method, params);
  const capabilities = method.startsWith('tasks/') ? { extensions: { [TASKS_EXTENSION]: {} } } : {};
  const _meta = {
    [META.version]: MODERN_VERSION,
    [META.capabilities]: capabilities,
    [META.clientInfo]: MOORAGE_INFO,
  };
  return request(method, { ...params, _meta });
}

/** How a client introduces itself. Replayed on every connection that is opened for it. */
export class Handshake {
  /** Modern requests carry their own version and capabilities, so one connection suits them all. */
  static readonly MODERN = new Handshake(ownRequest('modern', 'server/discover'), false);

  readonly era: Era;
  /** Equal for handshakes that a server has no reason to treat differently. */
  readonly fingerprint: string;
  readonly offersRoots: boolean;

  private constructor(
    readonly message: Message,
    /** The client is the library, which takes either era's results as they are. */
    readonly takesEitherEra: boolean,
  ) {
    const { protocolVersion, capabilities } = message.params;
    this.era = message.method === 'initialize' ? 'legacy' : 'modern';
    this.fingerprint = hash('sha256', canonicalJson([this.era, protocolVersion, capabilities]), 'base64url');
    this.offersRoots = isObject(objectIn(capabilities).roots);
  }

  /** A client's `initialize` request, or what is wrong with it. */
  static read(message: Message): Handshake | string {
    const { protocolVersion, capabilities } = message.params;
    if (typeof protocolVersion !== 'string') return 'initialize needs params.protocolVersion, a string';
    if (!isObject(capabilities)) return 'initialize needs params.capabilities, an object';
    if (message.bytes.length > MAX_HANDSHAKE_BYTES) return 'initialize may be at most 256 KiB';
    return new Handshake(message, false);
  }

  /** A legacy handshake in Moorage's own name. */
  static own(
    capabilities: unknown,
    takesEitherEra: boolean,
    protocolVersion: unknown = LATEST_LEGACY_VERSION,
  ): Handshake {
    const params = { protocolVersion, capabilities, clientInfo: MOORAGE_INFO };
    return new Handshake(request('initialize', params), takesEitherEra);
  }

  /** The same version and capabilities, with nothing that names the client: for a connection that others share. */
  anonymous(): Handshake {
    const { protocolVersion, capabilities } = this.message.params;
    return this.era === 'modern' ? this : Handshake.own(capabilities, this.takesEitherEra, protocolVersion);
  }
}

/** The error for a legacy request that comes before the handshake, or repeats it. */
export function outOfOrder({ method }: Message, hasHandshake: boolean): Message | undefined {
  if (method === 'ping' || (method === 'initialize') !== hasHandshake) return undefined;
  return rpcError({
    code: INVALID_REQUEST,
    message: hasHandshake ? 'Already initialized' : 'The first request must be initialize',
  });
}
