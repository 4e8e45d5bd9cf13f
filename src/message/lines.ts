import { type Bytes, bytesOf, NO_BYTES } from './bytes.js';

export interface LineListener {
  /** One line that is not empty, without its line end. */
  line(bytes: Bytes): void;
  /** A line past the limit. Only its two ends were kept. */
  oversized(head: Bytes, tail: Bytes): void;
}

const LINE_FEED = 0x0a;
const KEPT_END_BYTES = 128;

/** Splits a byte stream into lines, holding at most `maxBytes` of an unfinished one. */
export class LineSplitter {
  private partial = NO_BYTES;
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
      this.append(bytesOf(chunk, start, end < 0 ? chunk.length : end));
      if (end < 0) return;
      this.finishLine();
      start = end + 1;
    }
  }

  private append(bytes: Bytes): void {
    this.partial = (this.partial + bytes) as Bytes;
    if (this.oversizedHead === undefined) {
      if (this.partial.length <= this.maxBytes) return;
      this.oversizedHead = bytesOf(Buffer.from(this.partial.slice(0, KEPT_END_BYTES), 'latin1'));
    }
    this.partial = this.partial.slice(-KEPT_END_BYTES) as Bytes;
  }

  private finishLine(): void {
    const { partial, oversizedHead } = this;
    this.partial = NO_BYTES;
    this.oversizedHead = undefined;
    const line = partial.endsWith('\r') ? (partial.slice(0, -1) as Bytes) : partial;
    if (oversizedHead !== undefined) this.listener.oversized(oversizedHead, line);
    else if (line.length > 0) this.listener.line(line);
  }
}
