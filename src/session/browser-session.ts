import { MoorageError, ServerExitError } from '../errors.js';
import type { SessionEndReason } from '../events.js';
import { encodeJson } from '../message/bytes.js';
import type { Message } from '../message/message.js';
import { rpcErrorOf } from '../message/read.js';
import { oldestIn } from '../oldest.js';
import type { Endpoint } from '../routing/endpoint.js';
import { Session, type SessionOrigin } from './session.js';

/** A repeat follows its original closely. */
const REMEMBERED_KEYS = 64;

const FAREWELLS: Partial<Record<SessionEndReason, string>> = {
  operator: 'An operator ended the session',
  revoked: 'The token may no longer use this server',
  'server-removed': 'The server was removed from the config',
  shutdown: 'Moorage shut down',
};

/**
 * A page's session. A page can start over, so this one is never dormant and does not outlive its own server.
 * All that it has to say goes to the main stream, and the last word is a terminal error.
 */
export class BrowserSession extends Session {
  /** Set once the terminal error is queued. The session then holds nothing but its events. */
  private endingFor: SessionEndReason | undefined;
  private readonly keys = new Set<string>();

  constructor(endpoint: Endpoint, origin: SessionOrigin, onState: (session: Session) => void) {
    super(endpoint, origin, onState);
    this.channel.prestart?.({
      log: (line, source) => this.log(line, source === 'protocol' ? 'moorage' : source),
      ended: (error) => this.fail(error, 'server-gone'),
    });
  }

  get isOver(): boolean {
    return this.endingFor !== undefined || this.state === 'ended';
  }

  /** Only a stream shows that answers can arrive, so sending leaves the grace running. */
  override receive(messages: readonly Message[]): void {
    for (const message of messages) if (!this.isOver) this.handle(message, this.outbox);
  }

  /** Browsers repeat a POST by themselves when a reused socket resets. */
  hasTaken(key: string): boolean {
    return this.keys.has(key);
  }

  took(key: string): void {
    const { keys } = this;
    if (keys.add(key).size > REMEMBERED_KEYS) keys.delete(oldestIn(keys));
  }

  /** Queues word of a login, which is dropped no sooner than a response. */
  tell(topic: 'auth_challenge' | 'auth_settled', data: object): void {
    if (!this.isOver) this.outbox.main.announce(topic, encodeJson(data), 'notice');
  }

  /** If a process died, its own account follows within this turn, and says more. */
  override handshakeFailed(response: Message): void {
    const error = new MoorageError('START_FAILED', rpcErrorOf(response).message);
    if (this.handshakes === 1) setImmediate(() => this.fail(error, 'handshake-failed'));
  }

  override expired(): void {
    this.end('expired');
  }

  override end(reason: SessionEndReason): void {
    const farewell = FAREWELLS[reason];
    if (farewell) this.fail(new MoorageError('SESSION_ENDED', farewell), reason);
    super.end(this.endingFor ?? reason);
  }

  private log(line: string, source: string): void {
    if (!this.isOver) this.outbox.main.announce('stdio_log', encodeJson({ source, line }), 'notification');
  }

  private fail(error: MoorageError, reason: SessionEndReason): void {
    if (this.isOver) return;
    this.endingFor = reason;
    this.abandonWork(error.message);
    this.channel.close();
    const { code, message } = error;
    const { exitCode, signal, stderr } = error instanceof ServerExitError ? error : ({} as ServerExitError);
    const data = encodeJson({ code, message, exitCode, signal, stderr });
    this.outbox.main.announce('transport_error', data, 'terminal');
  }
}
