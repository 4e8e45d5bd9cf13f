export interface HttpResponse {
  readonly status: number;
  /** The status line and the headers, unparsed. */
  readonly head: string;
  readonly body: Buffer;
}

const CRLF = Buffer.from('\r\n');
const HEAD_END = Buffer.from('\r\n\r\n');
const CONTENT_LENGTH = /^content-length: *(\d+)/im;
const CHUNKED = /^transfer-encoding: *chunked/im;

/** Parses HTTP/1.1 responses, one at a time, in a buffer that it reuses. */
export class ResponseParser {
  #buffer = Buffer.allocUnsafe(16 * 1024);
  #length = 0;
  #head: string | undefined;
  /** Undefined for a chunked body. */
  #contentLength: number | undefined;
  /** The first byte that is not parsed yet. */
  #cursor = 0;
  /** Chunks are joined at the front of the buffer, over what is already parsed. */
  #joined = 0;

  /** Returns the response that these bytes complete, if any. Its body is valid until the next push. */
  push(bytes: Buffer): HttpResponse | undefined {
    const received = this.#append(bytes);
    this.#head ??= this.#readHead(received);
    const head = this.#head;
    if (head === undefined) return undefined;
    const body =
      this.#contentLength === undefined
        ? this.#readChunks(received)
        : this.#take(received, this.#contentLength);
    if (!body) return undefined;
    if (this.#cursor < received.length) throw new Error(`bytes after the end of a response:\n${head}`);
    this.#head = undefined;
    this.#length = this.#cursor = this.#joined = 0;
    return { status: Number(head.slice(9, 12)), head, body };
  }

  #append(bytes: Buffer): Buffer {
    const length = this.#length + bytes.length;
    if (length > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(length * 2);
      this.#buffer.copy(larger, 0, 0, this.#length);
      this.#buffer = larger;
    }
    this.#buffer.set(bytes, this.#length);
    this.#length = length;
    return this.#buffer.subarray(0, length);
  }

  #readHead(received: Buffer): string | undefined {
    const end = received.indexOf(HEAD_END);
    if (end === -1) return undefined;
    const head = received.toString('latin1', 0, end);
    const length = head.startsWith('HTTP/1.1 204') ? '0' : CONTENT_LENGTH.exec(head)?.[1];
    if (length === undefined && !CHUNKED.test(head)) throw new Error(`a response has no length:\n${head}`);
    this.#contentLength = length === undefined ? undefined : Number(length);
    this.#cursor = end + HEAD_END.length;
    return head;
  }

  #take(received: Buffer, length: number): Buffer | undefined {
    if (received.length < this.#cursor + length) return undefined;
    this.#cursor += length;
    return received.subarray(this.#cursor - length, this.#cursor);
  }

  #readChunks(received: Buffer): Buffer | undefined {
    for (;;) {
      const sizeEnd = received.indexOf(CRLF, this.#cursor);
      if (sizeEnd === -1) return undefined;
      const size = Number.parseInt(received.toString('latin1', this.#cursor, sizeEnd), 16);
      if (!(size >= 0)) throw new Error('a chunk of a response has no size');
      const start = sizeEnd + CRLF.length;
      const next = start + size + CRLF.length;
      if (received.length < next) return undefined;
      this.#cursor = next;
      if (size === 0) return received.subarray(0, this.#joined);
      received.copyWithin(this.#joined, start, start + size);
      this.#joined += size;
    }
  }
}
