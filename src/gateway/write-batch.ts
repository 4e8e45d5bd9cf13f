import type { Writable } from 'node:stream';

/** Written but unsent bytes past which a client counts as backed up. */
const BUFFER_BYTES = 256 * 1024;
/** Past this, joining saves less than its copy costs. */
const BATCH_BYTES = 16 * 1024;

/** Joins the small writes of one turn of the event loop, since a stream's cost is mostly by the write. */
export class WriteBatch {
  private waiting = '';

  constructor(private readonly sink: Writable) {}

  /** `bytes` is in latin1. False if the client is backed up, and then `drain` follows. */
  write(bytes: string): boolean {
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
    return waiting === '' || sink.writableEnded || sink.destroyed || sink.write(waiting, 'latin1');
  };
}
