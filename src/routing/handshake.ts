import { createHash } from 'node:crypto';
import { request } from '../message/build.js';
import { canonicalJson, isObject, type JsonObject, objectIn } from '../message/json.js';
import type { Message } from '../message/message.js';
import { VERSION } from '../version.js';

export const LATEST_LEGACY_VERSION = '2025-11-25';

/** A handshake outlives its session's connections, and is kept through dormancy. */
const MAX_HANDSHAKE_BYTES = 256 * 1024;

const CLIENT_INFO = { name: 'moorage', version: VERSION };

/** How a client introduces itself. Replayed on every connection that is opened for it. */
export class Handshake {
  /** Equal for handshakes that a server has no reason to treat differently. */
  readonly fingerprint: string;
  readonly offersRoots: boolean;

  private constructor(readonly message: Message) {
    const { protocolVersion, capabilities } = message.params;
    this.fingerprint = createHash('sha256')
      .update(canonicalJson([protocolVersion, capabilities]))
      .digest('base64url');
    this.offersRoots = isObject(objectIn(capabilities).roots);
  }

  /** A client's `initialize` request, or what is wrong with it. */
  static read(message: Message): Handshake | string {
    const { protocolVersion, capabilities } = message.params;
    if (typeof protocolVersion !== 'string') return 'initialize needs params.protocolVersion, a string';
    if (!isObject(capabilities)) return 'initialize needs params.capabilities, an object';
    if (message.bytes.length > MAX_HANDSHAKE_BYTES) return 'initialize may be at most 256 KiB';
    return new Handshake(message);
  }

  /** A handshake in Moorage's own name. */
  static own(capabilities: JsonObject, protocolVersion: string = LATEST_LEGACY_VERSION): Handshake {
    return new Handshake(request('initialize', { protocolVersion, capabilities, clientInfo: CLIENT_INFO }));
  }

  /** The same version and capabilities, with nothing that names the client: for a connection that others share. */
  anonymous(): Handshake {
    const { protocolVersion, capabilities } = this.message.params;
    return Handshake.own(capabilities as JsonObject, protocolVersion as string);
  }
}
