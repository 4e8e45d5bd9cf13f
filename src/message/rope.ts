import type { Writable } from 'node:stream';
import { type Bytes, bytesOf, decodeJson, textOf, toBytes } from './bytes.js';
import { type Span, splice } from './scan.js';

/** A message on its way from one socket to another. */
export type Wire = Bytes | Rope;

/** How much of each end is a string. The envelope of a result fits. */
export const END_BYTES = 128;

/** From here on, a rope saves more than it costs. */
export const LONG_BYTES = 64 * 1024;

/** The memory of the last join, while the collector has no other use for it. Fresh pages cost more than the copy. */
let scratch: WeakRef<Buffer> | undefined;

function between(pieces: readonly Buffer[], start: number, end: number): Buffer[] {
  const parts: Buffer[] = [];
  let at = 0;
  for (const piece of pieces) {
    if (at < end && at + piece.length > start) parts.push(piece.subarray(Math.max(0, start - at), end - at));
    at += piece.length;
  }
  return parts;
}

/**
 * A long message, left in the buffers in which it arrived, since V8 would copy a string each time its id changed.
 * Its two ends can be changed without a copy.
 */
export class Rope {
  readonly length: number;

  private constructor(
    readonly head: Bytes,
    private readonly middle: readonly Buffer[],
    private readonly middleLength: number,
    readonly tail: Bytes,
  ) {
    this.length = head.length + middleLength + tail.length;
  }

  /** `pieces` hold `length` bytes, which is more than the two ends. */
  static of(pieces: readonly Buffer[], length: number): Rope {
    const tailStart = length - END_BYTES;
    const head = bytesOf(Buffer.concat(pieces, END_BYTES));
    const tail = bytesOf(Buffer.concat(between(pieces, tailStart, length)));
    return new Rope(head, between(pieces, END_BYTES, tailStart), tailStart - END_BYTES, tail);
  }

  withEnds(head: string, tail: string): Rope {
    return new Rope(head as Bytes, this.middle, this.middleLength, tail as Bytes);
  }

  slice(start: number, end: number): string {
    const { head, tail, tailStart } = this;
    const middle = between(this.middle, start - head.length, end - head.length).map((part) => bytesOf(part));
    const ofTail = tail.slice(Math.max(0, start - tailStart), Math.max(0, end - tailStart));
    return head.slice(start, end) + middle.join('') + ofTail;
  }

  splice(span: Span, value: string): Wire {
    const { head, tail, tailStart } = this;
    if (span.end <= head.length) return this.withEnds(splice(head, span, value), tail);
    if (span.start < tailStart) return splice(joined(this), span, value);
    return this.withEnds(
      head,
      splice(tail, { start: span.start - tailStart, end: span.end - tailStart }, value),
    );
  }

  /** `word` is ASCII. */
  includes(word: string): boolean {
    const reach = word.length;
    let seam: string = this.head;
    for (const piece of this.middle) {
      if ((seam + bytesOf(piece, 0, reach)).includes(word) || piece.includes(word, 0, 'latin1')) return true;
      seam = (seam + bytesOf(piece, Math.max(0, piece.length - reach))).slice(-reach);
    }
    return (seam + this.tail).includes(word);
  }

  /** Gives what the last `sink.write` gives. */
  writeTo(sink: Writable): boolean {
    sink.cork();
    sink.write(this.head, 'latin1');
    for (const piece of this.middle) sink.write(piece);
    const hasRoom = sink.write(this.tail, 'latin1');
    sink.uncork();
    return hasRoom;
  }

  /** Gives `read` all the bytes, in a buffer that it must not keep. */
  join<T>(read: (buffer: Buffer) => T): T {
    let buffer = scratch?.deref();
    if (!buffer || buffer.length < this.length) {
      buffer = Buffer.allocUnsafeSlow(Math.ceil(this.length * 1.25));
      scratch = new WeakRef(buffer);
    }
    let at = buffer.write(this.head, 'latin1');
    for (const piece of this.middle) at += piece.copy(buffer, at);
    return read(buffer.subarray(0, at + buffer.write(this.tail, at, 'latin1')));
  }

  private get tailStart(): number {
    return this.length - this.tail.length;
  }
}

export function joined(wire: Wire): Bytes {
  return typeof wire === 'string' ? wire : wire.join(bytesOf);
}

export function encodeWire(value: unknown): Wire {
  const text = JSON.stringify(value);
  if (text.length < LONG_BYTES) return toBytes(text);
  const buffer = Buffer.from(text);
  return Rope.of([buffer], buffer.length);
}

export function decodeWire(wire: Wire): unknown {
  return typeof wire === 'string' ? decodeJson(wire) : JSON.parse(wire.join(textOf));
}

/** `before` and `after` are in latin1. */
export function framed(before: string, wire: Wire, after: string): Wire {
  if (typeof wire === 'string') return (before + wire + after) as Bytes;
  return wire.withEnds(before + wire.head, wire.tail + after);
}
