import { type Bytes, bytesOf } from './bytes.js';
import { END_BYTES, joined, LONG_BYTES, Rope } from './rope.js';

export interface LineListener {
  /** One line that is not empty, without its line end. */
  line(bytes: Bytes): void;
  /** Takes a long line, in place of `line`. */
  longLine?(rope: Rope): void;
  /** A line past the limit. Only its two ends were kept. */
  oversized(head: Bytes, tail: Bytes): void;
}

const LINE_FEED = 0x0a;
/** Smaller pieces are joined, so that a line which trickles in takes little more memory than its bytes. */
const PIECE_BYTES = 4096;

/** Splits a byte stream into lines, holding at most `maxBytes` of an unfinished one. It keeps the chunks that it is given. */
export class LineSplitter {
  /** The start of an unfinished line. */
  private pieces: Buffer[] = [];
  private size = 0;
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
    const { pieces } = this;
    const isSmall = (pieces.at(-1)?.length ?? Infinity) + piece.length <= PIECE_BYTES;
    pieces.push(isSmall ? Buffer.concat([pieces.pop() as Buffer, piece]) : piece);
    this.size += piece.length;
    if (this.size <= this.maxBytes) return;
    this.oversizedHead ??= bytesOf(Buffer.concat(pieces, Math.min(this.size, END_BYTES)));
    // Any two neighbours hold more than an end.
    this.pieces = [Buffer.concat(pieces.slice(-2)).subarray(-END_BYTES)];
  }

  private finishLine(): void {
    const { pieces, size, oversizedHead, listener } = this;
    this.pieces = [];
    this.size = 0;
    this.oversizedHead = undefined;
    if (oversizedHead !== undefined) {
      listener.oversized(oversizedHead, withoutReturn(bytesOf(Buffer.concat(pieces))));
    } else if (size < LONG_BYTES) {
      this.emit(bytesOf(Buffer.concat(pieces, size)));
    } else {
      const whole = Rope.of(pieces, size);
      const rope = whole.withEnds(whole.head, withoutReturn(whole.tail));
      if (listener.longLine) listener.longLine(rope);
      else listener.line(joined(rope));
    }
  }

  private emit(bytes: Bytes): void {
    const line = withoutReturn(bytes);
    if (line.length > 0) this.listener.line(line);
  }
}

function withoutReturn(line: Bytes): Bytes {
  return line.endsWith('\r') ? (line.slice(0, -1) as Bytes) : line;
}
