import { type Bytes, bytesOf } from './bytes.js';

export interface LineListener {
  /** One line that is not empty, without its line end. */
  line(bytes: Bytes): void;
  /** A line past the limit. Only its two ends were kept. */
  oversized(head: Bytes, tail: Bytes): void;
}

const NO_BUFFER: Buffer = Buffer.alloc(0);
const LINE_FEED = 0x0a;
const KEPT_END_BYTES = 128;

/** Splits a byte stream into lines, holding at most `maxBytes` of an unfinished one. */
export class LineSplitter {
  /** The start of an unfinished line. Joined as strings, its pieces would each be copied again by the collector. */
  private partial = NO_BUFFER;
  private size = 0;
  /** The memory of the last long line, while the collector has no other use for it. */
  private spare: WeakRef<Buffer> | undefined;
  /** Set while the rest of an oversized line is being skipped. */
  private oversizedHead: Bytes | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly listener: LineListener,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    while (start < chunk.length) {
      const end = chunk.indexOf(LINE_FEED, start);
      // Each line is copied out on its own: a slice of one big string would keep all of it alive.
      if (end >= 0 && this.size === 0 && end - start <= this.maxBytes) {
        this.emit(bytesOf(chunk, start, end));
      } else {
        this.append(chunk.subarray(start, end < 0 ? chunk.length : end));
        if (end < 0) return;
        this.finishLine();
      }
      start = end + 1;
    }
  }

  private append(piece: Buffer): void {
    if (this.size + piece.length > this.partial.length) this.grow(this.size + piece.length);
    this.size += piece.copy(this.partial, this.size);
    if (this.oversizedHead === undefined) {
      if (this.size <= this.maxBytes) return;
      this.oversizedHead = bytesOf(this.partial, 0, Math.min(this.size, KEPT_END_BYTES));
    }
    this.partial = Buffer.from(this.partial.subarray(Math.max(0, this.size - KEPT_END_BYTES), this.size));
    this.size = this.partial.length;
  }

  private grow(needed: number): void {
    const spare = this.spare?.deref();
    const larger = spare && spare.length >= needed ? spare : Buffer.allocUnsafe(2 * needed);
    this.partial.copy(larger, 0, 0, this.size);
    this.partial = larger;
  }

  private finishLine(): void {
    const { partial, oversizedHead } = this;
    const line = bytesOf(partial, 0, this.size);
    this.spare = new WeakRef(partial);
    this.partial = NO_BUFFER;
    this.size = 0;
    this.oversizedHead = undefined;
    if (oversizedHead === undefined) this.emit(line);
    else this.listener.oversized(oversizedHead, withoutReturn(line));
  }

  private emit(bytes: Bytes): void {
    const line = withoutReturn(bytes);
    if (line.length > 0) this.listener.line(line);
  }
}

function withoutReturn(line: Bytes): Bytes {
  return line.endsWith('\r') ? (line.slice(0, -1) as Bytes) : line;
}
