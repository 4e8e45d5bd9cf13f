import type { CommandTarget, Settings } from '../config/types.js';
import { type Exit, MoorageError, messageOf, ServerExitError } from '../errors.js';
import { type Bytes, toText } from '../message/bytes.js';
import { type LineListener, LineSplitter } from '../message/lines.js';
import type { Message } from '../message/message.js';
import { idOfBrokenResponse, readFromServer, readLongResult, responseIdFromEnds } from '../message/read.js';
import { framed, joined, type Rope } from '../message/rope.js';
import type { Link, LinkListener } from './link.js';
import { ServerProcess } from './process/server-process.js';
import type { Secrets } from './secrets.js';

const BYTE_ORDER_MARK = '\xef\xbb\xbf';
/** Writing this many at a time lets the server start on a burst while the rest is still being prepared. */
const MESSAGES_PER_WRITE = 16;
const MAX_UNWRITTEN_BYTES = 256 * 1024 * 1024;

function describeExit({ exitCode, signal, stderr }: Exit): string {
  let how = 'closed its output';
  if (signal) how = `was killed by ${signal}`;
  else if (exitCode !== null) how = `exited with code ${exitCode}`;
  return stderr.trim() ? `${how}. Its last output:\n${stderr.trim()}` : `${how}.`;
}

/** A server that runs as a child process and speaks one message per line. */
export class StdioLink implements Link, LineListener {
  private readonly process: ServerProcess;
  private readonly maxMessageBytes: number;
  private batch = '';
  private batchCount = 0;
  private flushScheduled = false;

  constructor(
    private readonly name: string,
    target: CommandTarget,
    settings: Settings,
    private readonly listener: LinkListener,
  ) {
    this.maxMessageBytes = settings.maxMessageBytes;
    const lines = new LineSplitter(settings.maxMessageBytes, this);
    this.process = new ServerProcess(target, settings, {
      stdout: (chunk) => lines.push(chunk),
      log: (line, source) => listener.log(line, source),
      ended: (exit, failure) => {
        const message = `Server "${name}" ${failure ? `could not be started: ${failure}` : describeExit(exit)}`;
        listener.ended(new ServerExitError('SERVER_EXITED', message, exit, { outcome: 'unknown' }));
      },
    });
  }

  get pid(): number | undefined {
    return this.process.pid;
  }

  secrets(): Secrets {
    return this.process.secrets;
  }

  send(message: Message): void {
    if (this.process.unwrittenBytes > MAX_UNWRITTEN_BYTES) {
      throw new MoorageError(
        'OVERLOADED',
        `Server "${this.name}" is not reading its input; 256 MiB are waiting`,
      );
    }
    const line = framed('', message.wire, '\n');
    if (typeof line !== 'string') {
      this.flush();
      this.process.write(line);
      return;
    }
    this.batch += line;
    if (++this.batchCount >= MESSAGES_PER_WRITE || this.batch.length > 65_536) {
      this.flush();
    } else if (!this.flushScheduled) {
      this.flushScheduled = true;
      setImmediate(this.flushAfterTick);
    }
  }

  setPaused(paused: boolean): void {
    if (paused) this.process.pause();
    else this.process.resume();
  }

  keepHostAlive(on: boolean): void {
    this.process.keepHostAlive(on);
  }

  close(): Promise<void> {
    this.flush();
    return this.process.stop();
  }

  line(bytes: Bytes): void {
    let read: Message | Message[];
    try {
      read = readFromServer(bytes.startsWith(BYTE_ORDER_MARK) ? (bytes.slice(3) as Bytes) : bytes);
    } catch (error) {
      const id = idOfBrokenResponse(bytes);
      if (id !== undefined) {
        const text = `The answer of server "${this.name}" could not be read: ${messageOf(error)}`;
        this.listener.failed(id, new MoorageError('BAD_RESPONSE', text, { outcome: 'answered' }));
      }
      if (bytes.trim()) this.process.noise(toText(bytes));
      return;
    }
    if (Array.isArray(read)) for (const message of read) this.listener.message(message);
    else this.listener.message(read);
  }

  longLine(rope: Rope): void {
    const result = readLongResult(rope);
    if (result) this.listener.message(result);
    else this.line(joined(rope));
  }

  oversized(head: Bytes, tail: Bytes): void {
    const text = `Server "${this.name}" sent a message larger than maxMessageBytes (${this.maxMessageBytes})`;
    const id = responseIdFromEnds(head, tail);
    if (id === undefined) this.listener.log(text, 'protocol');
    else this.listener.failed(id, new MoorageError('MESSAGE_TOO_LARGE', text, { outcome: 'answered' }));
  }

  private readonly flushAfterTick = (): void => {
    this.flushScheduled = false;
    this.flush();
  };

  private flush(): void {
    if (this.batchCount === 0) return;
    this.process.write(this.batch);
    this.batch = '';
    this.batchCount = 0;
  }
}
