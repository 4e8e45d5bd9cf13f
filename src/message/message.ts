import { type Bytes, decodeJson, NO_BYTES } from './bytes.js';
import { type JsonObject, objectIn } from './json.js';
import { decodeWire, joined, type Wire } from './rope.js';
import { type Span, splice } from './scan.js';

export type MessageKind = 'request' | 'notification' | 'result' | 'error';

/** Where `span` lies once `replaced` has been given `length` bytes. */
function moved(span: Span | undefined, replaced: Span, length: number): Span | undefined {
  if (span === replaced) return { start: span.start, end: span.start + length };
  if (!span || span.start < replaced.start) return span;
  const shift = length - (replaced.end - replaced.start);
  return { start: span.start + shift, end: span.end + shift };
}

/**
 * One JSON-RPC message: its bytes as they arrived, on one line, and where its id and progress token lie.
 * Relaying replaces those two and nothing else, so payloads pass unchanged.
 */
export class Message {
  constructor(
    readonly kind: MessageKind,
    /** Empty for a response. */
    readonly method: string,
    private content: Wire,
    private readonly idSpan: Span | undefined,
    private readonly tokenSpan: Span | undefined,
    private parsed: JsonObject | undefined,
    /** Known from the message that this one was made of. */
    private readonly parsedParams?: unknown,
  ) {}

  /** For passing the message on, or measuring it. */
  get wire(): Wire {
    return this.content;
  }

  /** For looking into the message. A long result is joined on first use. */
  get bytes(): Bytes {
    this.content = joined(this.content);
    return this.content;
  }

  get isResponse(): boolean {
    return this.kind === 'result' || this.kind === 'error';
  }

  /** The id as it was written, so that `1`, `"1"` and ids past 2^53 stay apart. Empty if there is none. */
  get id(): Bytes {
    return this.read(this.idSpan);
  }

  /** The progress token of a request or a progress notification, as written. Empty if there is none. */
  get token(): Bytes {
    return this.read(this.tokenSpan);
  }

  /** The parsed message, for reading only. A response is parsed on first use, and may throw then. */
  get json(): Readonly<JsonObject> {
    this.parsed ??= decodeWire(this.content) as JsonObject;
    return this.parsed;
  }

  get params(): Readonly<JsonObject> {
    return objectIn(this.parsedParams ?? this.json.params);
  }

  /** The result, for decisions of Moorage's own: empty if this is an error or is malformed. */
  get result(): Readonly<JsonObject> {
    try {
      return objectIn(this.json.result);
    } catch {
      return {};
    }
  }

  withId(id: Bytes | number): Message {
    return this.replace(this.idSpan, `${id}`, this.parsedParams ?? this.parsed?.params);
  }

  withToken(token: Bytes | number): Message {
    return this.replace(this.tokenSpan, `${token}`);
  }

  /** `span` is the id's, the token's, or one that holds neither. `params` are those of the result, if known. */
  replace(span: Span | undefined, value: string, params?: unknown): Message {
    if (!span) return this;
    const idSpan = moved(this.idSpan, span, value.length);
    const tokenSpan = moved(this.tokenSpan, span, value.length);
    const { content } = this;
    const wire = typeof content === 'string' ? splice(content, span, value) : content.splice(span, value);
    return new Message(this.kind, this.method, wire, idSpan, tokenSpan, undefined, params);
  }

  private read(span: Span | undefined): Bytes {
    return span ? (this.content.slice(span.start, span.end) as Bytes) : NO_BYTES;
  }
}

/** Whether two ids are the same value, even if they were escaped differently. */
export function sameId(a: Bytes, b: Bytes): boolean {
  return a === b || (a.startsWith('"') && b.startsWith('"') && decodeJson(a) === decodeJson(b));
}
