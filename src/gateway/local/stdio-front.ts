import type { Socket } from 'node:net';
import { MAX_MESSAGE_BYTES } from '../../config/settings.js';
import { MoorageError, messageOf } from '../../errors.js';
import type { SessionEndReason } from '../../events.js';
import { failure, rpcError } from '../../message/build.js';
import { type Bytes, decodeJson, encodeJson, isText, jsonArray } from '../../message/bytes.js';
import { type LineListener, LineSplitter } from '../../message/lines.js';
import type { Message } from '../../message/message.js';
import { parseOutline } from '../../message/outline.js';
import { InvalidMessage, readMessages } from '../../message/read.js';
import { framed, joined, type Wire } from '../../message/rope.js';
import { PARSE_ERROR } from '../../message/rpc-codes.js';
import type { Consumer, Responder } from '../../session/consumer.js';
import type { Core } from '../../session/core.js';
import type { Memo } from '../../session/memo.js';
import type { Session } from '../../session/session.js';
import { housekeepingTimer } from '../../time.js';
import { WriteBatch } from '../write-batch.js';
import type { Member, Projects } from './projects.js';
import { type Hello, NOTE, type Note, PROTOCOL_VERSION } from './protocol.js';

const LULL_POLL_MS = 100;
const NO_ID = 'null' as Bytes;

/** The daemon's end of one `moorage connect`: a session that lasts exactly as long as the socket. */
export class StdioFront implements LineListener, Consumer, Member {
  readonly resumable = false;
  hello!: Hello;
  private session: Session | undefined;
  private readonly output: WriteBatch;
  private isOutgrown = false;
  private memo: Memo | undefined;
  private sentMemo: Memo | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly core: Core,
    private readonly projects: Projects,
  ) {
    this.output = new WriteBatch(socket);
    const lines = new LineSplitter(MAX_MESSAGE_BYTES, this);
    socket.on('data', (chunk: Buffer) => {
      if (socket.writable) lines.push(chunk);
      if (this.session?.outbox.backlog.isSwamped) this.holdInput();
    });
    socket.on('drain', () => {
      this.sendMemo();
      socket.resume();
    });
    socket.on('error', () => {});
    socket.on('close', () => {
      this.session?.end('client');
      projects.leave(this);
    });
  }

  line(bytes: Bytes): void {
    const { session } = this;
    if (!session) {
      if (this.socket.writable) this.greet(bytes);
      return;
    }
    try {
      if (!isText(bytes)) throw new InvalidMessage('The line is not UTF-8', PARSE_ERROR);
      this.receive(session, readMessages(bytes));
    } catch (error) {
      if (!(error instanceof InvalidMessage)) throw error;
      this.reply(rpcError({ code: error.rpcCode, message: error.message }).withId(idIn(bytes)).bytes);
    }
  }

  oversized(): void {
    const error = new MoorageError(
      'MESSAGE_TOO_LARGE',
      `A message may be at most ${MAX_MESSAGE_BYTES} bytes`,
    );
    this.reply(failure(error).withId(NO_ID).bytes);
  }

  /** The memo goes first, so that what the client has been granted outlasts this daemon. */
  write(bytes: Wire): boolean {
    if (this.memo !== this.sentMemo) this.sendMemo();
    return this.put(bytes);
  }

  end(): void {}

  warn(message: string): void {
    this.note({ type: 'warning', message });
  }

  outgrown(): void {
    if (!this.isOutgrown) this.hangUpInLull();
    this.isOutgrown = true;
  }

  /** Comes before the daemon ends the session's listens. */
  farewell(): void {
    if (this.session) this.note({ type: 'farewell' });
  }

  /** `connect` comes back by itself, and brings its listens along. */
  private hangUpInLull(): void {
    const { session, socket, core } = this;
    if (!session || !socket.writable) return;
    const isBusy =
      socket.writableNeedDrain ||
      [...session.pending].some(({ isListen }) => !isListen) ||
      core.servers.running.some(({ pool }) =>
        [...pool.leases()].some(
          ({ isWork, holder }) => isWork && holder.label === `session ${session.label}`,
        ),
      );
    if (isBusy) housekeepingTimer(LULL_POLL_MS, () => this.hangUpInLull());
    else this.hangUp();
  }

  /** For an answer that no backlog holds. */
  private reply(bytes: Bytes): void {
    if (!this.put(bytes)) this.holdInput();
  }

  private put(bytes: Wire): boolean {
    return !bytes || !this.socket.writable || this.output.write(framed('', bytes, '\n'));
  }

  /** Takes no more from the client until it has read what is waiting. */
  private holdInput(): void {
    if (this.socket.writableNeedDrain) this.socket.pause();
  }

  private hangUp(): void {
    this.sendMemo();
    this.output.flush();
    this.socket.end();
  }

  private greet(bytes: Bytes): void {
    try {
      this.hello = decodeJson(bytes) as Hello;
      this.open(this.hello);
    } catch (error) {
      const code = error instanceof MoorageError ? error.code : 'INVALID_ARGUMENT';
      this.note({
        type: 'refusal',
        code,
        message: error instanceof SyntaxError ? 'Not JSON' : messageOf(error),
      });
      this.hangUp();
    }
  }

  private open({ version, server, memo }: Hello): void {
    if (version !== PROTOCOL_VERSION) {
      throw new MoorageError(
        'CONFIG_INVALID',
        'The daemon is of another version of Moorage. Run "moorage stop"',
      );
    }
    const servers = this.projects.join(this);
    if (servers === this.core.servers && servers.all.length + servers.unavailable.length === 0) {
      throw new MoorageError(
        'CONFIG_INVALID',
        'There are no servers. Add --config FILE, or run "moorage init"',
      );
    }
    const session = this.core.openSession(server === undefined ? servers.merged : servers.get(server), {
      front: 'stdio',
      memo,
      onMemo: (changed) => this.memoChanged(changed),
      onEnd: (reason) => this.ended(reason),
    });
    this.session = session;
    this.note({ type: 'welcome' });
    if (server === undefined) {
      for (const { name, reason } of servers.unavailable)
        this.warn(`Server "${name}" is unavailable: ${reason}`);
    }
    const attachment = session.listen(this);
    this.socket.on('drain', () => attachment.drained());
  }

  private receive(session: Session, read: Message | Message[]): void {
    if (!Array.isArray(read)) session.receive([read]);
    else if (read.some(({ kind }) => kind === 'request')) session.exchange(read, this.batchResponder());
    else session.receive(read);
  }

  private batchResponder(): Responder {
    return {
      resumable: false,
      canStream: false,
      write: (bytes) => this.write(bytes),
      end: () => {},
      reply: (responses) => responses.length > 0 && this.reply(jsonArray(responses.map(joined))),
    };
  }

  /** Each memo replaces the last, so a client that is backed up gets only the latest. News of state never waits. */
  private memoChanged(memo: Memo): void {
    const isUrgent = memo.stateful.length !== this.memo?.stateful.length;
    this.memo = memo;
    if (isUrgent || !this.socket.writableNeedDrain) this.sendMemo();
  }

  private sendMemo(): void {
    const { memo } = this;
    if (memo && memo !== this.sentMemo) this.note({ type: 'memo', memo });
    this.sentMemo = memo;
  }

  private ended(reason: SessionEndReason): void {
    if (reason !== 'client') this.farewell();
    this.hangUp();
  }

  private note(note: Note): void {
    this.put(`${NOTE}${encodeJson(note)}` as Bytes);
  }
}

/** A stream has no other way to say which request was refused. The relay's ledger reads lines in the same way. */
function idIn(bytes: Bytes): Bytes {
  try {
    return (readMessages(bytes, false, parseOutline) as Partial<Message>).id || NO_ID;
  } catch {
    return NO_ID;
  }
}
