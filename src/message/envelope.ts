import type { Bytes } from './bytes.js';
import { META } from './era.js';
import { eachMember, isObjectAt, type Span, skipValue } from './scan.js';

/** Where the parts that Moorage rewrites lie. */
export interface Envelope {
  id: Span | undefined;
  /** `params._meta.progressToken` */
  requestToken: Span | undefined;
  /** `params.progressToken` */
  progressToken: Span | undefined;
  /** `params.arguments` */
  arguments: Span | undefined;
  /** A key that another JSON parser could read differently than Moorage does. */
  ambiguousKey: string | undefined;
}

/**
 * The keys that Moorage acts on at one level of a message. Parsers disagree on which duplicate counts, and
 * some ignore case, so no such key may appear twice in any spelling. One that shapes routing has one spelling.
 */
class Keys {
  private readonly names: readonly string[];
  private readonly indexes: Map<string, number>;

  constructor(
    private readonly routing: readonly string[],
    others: readonly string[] = [],
  ) {
    this.names = [...routing, ...others];
    this.indexes = new Map(
      this.names.flatMap((name, index) => [[name, index] as const, [name.toUpperCase(), index] as const]),
    );
  }

  /** Records `key` in the bit set `seen`. The result is negative if the key is ambiguous. */
  see(key: string, seen: number): number {
    const index = this.indexes.get(key) ?? this.indexes.get(key.toLowerCase().toUpperCase());
    if (index === undefined) return seen;
    const respelled = index < this.routing.length && key !== this.names[index];
    return respelled || seen & (1 << index) ? -1 : seen | (1 << index);
  }
}

const MESSAGE_KEYS = new Keys(['jsonrpc', 'id', 'method', 'params', 'result', 'error']);
const PARAMS_KEYS = new Keys(
  ['_meta', 'progressToken'],
  [
    'name',
    'uri',
    'level',
    'task',
    'taskId',
    'requestId',
    'arguments',
    'protocolVersion',
    'capabilities',
    'notifications',
    'requestState',
    'inputResponses',
  ],
);
const META_KEYS = new Keys(['progressToken', ...Object.values(META)]);

/** Whether params would have to be read from their JSON to find a progress token, or an ambiguous key. */
export function needsScan(params: object): boolean {
  let seen = 0;
  for (const key in params) {
    seen = PARAMS_KEYS.see(key, seen);
    if (seen < 0) return true;
  }
  return '_meta' in params || 'toJSON' in params;
}

function readLevel(json: Bytes, start: number, keys: Keys, envelope: Envelope): number {
  let seen = 0;
  return eachMember(json, start, (key, at) => {
    seen = keys.see(key, seen);
    if (seen < 0) envelope.ambiguousKey ??= key;
    if (isObjectAt(json, at)) {
      if (keys === MESSAGE_KEYS && key === 'params') return readLevel(json, at, PARAMS_KEYS, envelope);
      if (keys === PARAMS_KEYS && key === '_meta') return readLevel(json, at, META_KEYS, envelope);
    }
    const end = skipValue(json, at);
    if (keys === MESSAGE_KEYS) {
      if (key === 'id') envelope.id = { start: at, end };
    } else if (key === 'progressToken') {
      envelope[keys === META_KEYS ? 'requestToken' : 'progressToken'] = { start: at, end };
    } else if (keys === PARAMS_KEYS && key === 'arguments') {
      envelope.arguments = { start: at, end };
    }
    return end;
  });
}

/** Reads the object at `start` in one pass. */
export function readEnvelope(json: Bytes, start: number): Envelope {
  const envelope: Envelope = {
    id: undefined,
    requestToken: undefined,
    progressToken: undefined,
    arguments: undefined,
    ambiguousKey: undefined,
  };
  readLevel(json, start, MESSAGE_KEYS, envelope);
  return envelope;
}
