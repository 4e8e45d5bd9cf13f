import type { Socket } from 'node:net';
import { resolve as absolute } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { type ErrorCode, MoorageError, messageOf } from '../../errors.js';
import { type Hello, NOTE, type Note, PROTOCOL_VERSION } from '../../gateway/local/protocol.js';
import { dial } from '../../gateway/local/sockets.js';
import { type Bytes, decodeJson, encodeJson } from '../../message/bytes.js';
import { LineSplitter } from '../../message/lines.js';
import type { Memo } from '../../session/memo.js';
import { Ledger } from './ledger.js';

const RETRY_MS = 1000;
const WELCOME_LIMIT_MS = 30_000;
/** Past any message that the daemon takes or sends, and below the longest string. */
const MAX_LINE_BYTES = 300 * 1024 * 1024;

const DAEMON_LOST = new MoorageError(
  'CONNECTION_LOST',
  'The Moorage daemon stopped before it answered, so this request may or may not have run. It was not sent again. ' +
    'Anything that earlier calls set up in its servers is gone.',
  { outcome: 'unknown' },
);

const HUNG_UP = new MoorageError('CLOSED', 'The daemon hung up');
const SILENT = new MoorageError(
  'UNREACHABLE',
  'The daemon does not answer. If "moorage serve" is suspended in a terminal, resume or end it',
);

function workingFolder(): string {
  try {
    return process.cwd();
  } catch {
    throw new MoorageError('INVALID_ARGUMENT', 'The working folder no longer exists. Start in another');
  }
}

function warn(message: string): void {
  process.stderr.write(`moorage: ${message}\n`);
}

/** Calls `use` with the whole lines of each chunk. */
export function lineReader(use: (lines: Bytes[]) => void): (chunk: Buffer) => void {
  let lines: Bytes[] = [];
  const splitter = new LineSplitter(MAX_LINE_BYTES, {
    line: (bytes) => lines.push(bytes),
    oversized: () => warn(`A line of more than ${MAX_LINE_BYTES} bytes was dropped`),
  });
  return (chunk) => {
    splitter.push(chunk);
    const read = lines;
    lines = [];
    if (read.length > 0) use(read);
  };
}

/** Writes the lines to `sink`, and holds `source` back while they wait. */
function pass(lines: readonly Bytes[], sink: Writable, source?: Readable): void {
  if (lines.length === 0 || sink.write(`${lines.join('\n')}\n`, 'latin1') || !source || source.isPaused())
    return;
  source.pause();
  sink.once('drain', () => source.resume());
}

/** Carries one client's lines to the daemon and back, and its session from one daemon to the next. */
export class Relay {
  private socket: Socket | undefined;
  private attaching: Promise<void> | undefined;
  private readonly ledger = new Ledger();
  private readonly cwd = workingFolder();
  private memo: Memo | undefined;
  private retryTimer: NodeJS.Timeout | undefined;
  /** Whether the session is being ended on purpose, or the last one was. */
  private wasDismissed = false;
  private isOver = false;

  constructor(
    private readonly server: string | undefined,
    private readonly configs: readonly string[],
    private readonly input: Readable,
    private readonly output: Writable,
  ) {}

  /** Rejects if the first session cannot be had. Afterwards, it runs until the input closes. */
  async start(): Promise<void> {
    await this.attach(true);
    this.output.on('error', () => this.stop());
    this.input.on('end', () => this.stop()).on('error', () => this.stop());
    this.input.on(
      'data',
      lineReader((lines) => void this.send(lines)),
    );
  }

  /** Closing the socket ends the session. */
  private stop(): void {
    this.isOver = true;
    clearTimeout(this.retryTimer);
    this.input.destroy();
    this.socket?.destroy();
  }

  private async send(lines: Bytes[]): Promise<void> {
    let problem: unknown;
    if (!this.socket) {
      this.input.pause();
      // An attempt that is under way may not be one that starts a daemon.
      await this.attaching?.catch(() => {});
      if (!this.socket) await this.attach(true).catch((error: unknown) => (problem = error));
      this.input.resume();
    }
    for (const line of lines) this.ledger.fromClient(line);
    if (this.socket) pass(lines, this.socket, this.input);
    else pass(this.ledger.closeAll(new MoorageError('UNREACHABLE', messageOf(problem))), this.output);
  }

  private attach(mayStart: boolean): Promise<void> {
    clearTimeout(this.retryTimer);
    // A daemon that was on its way out has given up its socket by now.
    const again = (error: MoorageError): Promise<void> =>
      error.code === 'CLOSED' ? this.introduce(mayStart) : Promise.reject(error);
    this.attaching = this.introduce(mayStart)
      .catch(again)
      .finally(() => {
        this.attaching = undefined;
        if (!this.socket) this.retryLater();
      });
    return this.attaching;
  }

  /** A client that only listens would never ask for its session back. */
  private retryLater(): void {
    clearTimeout(this.retryTimer);
    if (this.isOver) return;
    this.retryTimer = setTimeout(() => {
      const mayStart = !this.wasDismissed;
      this.wasDismissed = true;
      this.attach(mayStart).catch(() => {});
    }, RETRY_MS).unref();
  }

  private async introduce(mayStart: boolean): Promise<void> {
    const socket =
      (await dial('connect')) ?? (mayStart && (await (await import('./daemon.js')).startDaemon()));
    if (!socket) return;
    const hello: Hello = {
      version: PROTOCOL_VERSION,
      server: this.server,
      configs: this.configs.map((file) => absolute(this.cwd, file)),
      cwd: this.cwd,
      env: process.env,
      memo: this.memo,
    };
    pass([encodeJson(hello)], socket);
    await new Promise<void>((resolve, reject) => {
      const onNote = (note: Note): void => {
        if (note.type === 'refusal') reject(new MoorageError(note.code as ErrorCode, note.message));
        else this.note(note, socket);
        resolve();
      };
      socket.setTimeout(WELCOME_LIMIT_MS, () => {
        reject(SILENT);
        socket.destroy();
      });
      socket.on(
        'data',
        lineReader((lines) => this.receive(lines, socket, onNote)),
      );
      socket.on('close', () => {
        reject(HUNG_UP);
        if (this.socket === socket) this.lost();
      });
    });
  }

  private receive(lines: Bytes[], socket: Socket, onNote: (note: Note) => void): void {
    const messages: Bytes[] = [];
    for (const line of lines) {
      if (line.startsWith(NOTE)) {
        onNote(decodeJson(line.slice(NOTE.length) as Bytes) as Note);
      } else {
        messages.push(...this.ledger.fromDaemon(line, this.wasDismissed));
      }
    }
    pass(messages, this.output, socket);
  }

  private note(note: Note, socket: Socket): void {
    if (note.type === 'memo') this.memo = note.memo;
    else if (note.type === 'warning') warn(note.message);
    else this.wasDismissed = note.type === 'farewell';
    if (note.type === 'welcome') {
      this.socket = socket.setTimeout(0);
      pass(this.ledger.openListens, socket);
    }
    if (this.isOver) socket.destroy();
  }

  private lost(): void {
    this.socket = undefined;
    if (this.isOver) return;
    // A tool call that fails with the daemon tells the client of the lost state.
    if (this.memo && this.ledger.hasToolCalls) this.memo = { ...this.memo, stateful: [] };
    pass(this.ledger.closeAll(DAEMON_LOST), this.output);
    this.input.resume();
    this.retryLater();
  }
}
