import type { Writable } from 'node:stream';
import type { Wire } from '../message/rope.js';

/** Written but unsent bytes past which a client counts as backed up. */
const BUFFER_BYTES = 256 * 1024;
/** Past this, joining saves less than its copy costs. */
const BATCH_BYTES = 16 * 1024;

/** Joins the small writes of one turn of the event loop, since a stream's cost is mostly by the write. */
export class WriteBatch {
  private waiting = '';

  constructor(private readonly sink: Writable) {}

  /** A string is in latin1. False if the client is backed up, and then `drain` follows. */
  write(bytes: Wire | string): boolean {
    if (typeof bytes !== 'string') {
      this.flush();
      return this.isClosed || bytes.writeTo(this.sink) || this.sink.writableLength < BUFFER_BYTES;
    }
    const isFirst = this.waiting === '';
    this.waiting += bytes;
    if (this.waiting.length >= BATCH_BYTES || this.sink.writableLength >= BUFFER_BYTES)
      return this.flush() || this.sink.writableLength < BUFFER_BYTES;
    if (isFirst) process.nextTick(this.flush);
    return true;
  }

  /** Must come before the sink is ended. */
  readonly flush = (): boolean => {
    const { waiting, sink } = this;
    this.waiting = '';
    return waiting === '' || this.isClosed || sink.write(waiting, 'latin1');
  };

  private get isClosed(): boolean {
    return this.sink.writableEnded || this.sink.destroyed;
  }
}
