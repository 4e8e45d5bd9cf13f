import { type Exit, MoorageError, ServerExitError } from '../errors.js';
import { Api } from './api.js';
import { Conversation, type RpcMessage } from './conversation.js';
import { claimSaved, keepAcrossLogins, leaveForLogin, reviseSaved, type SavedSession } from './resume.js';
import { type Seat, SharedStream } from './shared-stream.js';
import { type BrowserTransportOptions, INITIAL_STATE, type TransportState } from './types.js';
import type { StreamEvent, TransportFailure } from './wire.js';

const MAX_WAITING_MESSAGES = 10_000;
/** Between two tries the stream has come back, so waiting longer would not help. */
const MAX_TRIES = 5;

function errorOf(failure: TransportFailure): MoorageError {
  const { code, message } = failure;
  const details = { outcome: 'unknown' } as const;
  return failure.stderr !== undefined && (code === 'START_FAILED' || code === 'SERVER_EXITED')
    ? new ServerExitError(code, message, failure as Exit, details)
    : new MoorageError(code, message, details);
}

/** Runs the page's own code. A throw is reported as uncaught, and disturbs no session. */
function guarded(callback: () => void): void {
  try {
    callback();
  } catch (error) {
    reportError(error);
  }
}

/**
 * A transport for the official SDK client, versions 1 and 2, whose session ends with the page.
 * It has no `sessionId` of its own, since the SDK would then skip the handshake: see `state`.
 */
export class BrowserTransport {
  // biome-ignore lint/suspicious/noExplicitAny: each SDK assigns a handler of its own message type
  onmessage?: (message: any) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;

  private current = INITIAL_STATE;
  private readonly api: Api;
  private readonly name: string;
  private readonly life = new AbortController();
  private readonly conversation = new Conversation(
    (message) => this.inTurn(() => this.onmessage?.(message)),
    (response) => guarded(() => this.options.onLateResponse?.(response)),
  );
  private seat: Seat | undefined;
  private stream: SharedStream | undefined;
  private isStarted = false;
  /** False while a session is too young to have expired, so that replacing it would only go round in circles. */
  private isReplaceable = false;
  /** Requests that overlap may overtake each other, so messages go one at a time. */
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;
  private wakeQueue: (() => void) | undefined;
  private delivered: Promise<void> = Promise.resolve();

  constructor(private readonly options: BrowserTransportOptions) {
    this.api = new Api(options);
    this.name = options.name ?? options.server ?? 'config';
  }

  get state(): TransportState {
    return this.current;
  }

  /** The SDK's `connect` calls this. */
  async start(): Promise<void> {
    if (this.isStarted || this.isClosed)
      throw new MoorageError('INVALID_ARGUMENT', 'A transport starts only once. Make a new one');
    this.isStarted = true;
    const { signal } = this.life;
    addEventListener('pagehide', (event) => this.pageHidden(event), { signal });
    addEventListener('pageshow', (event) => this.pageShown(event), { signal });
    keepAcrossLogins(() => this.describe(), signal);
    const saved = claimSaved(this.api.base, this.name);
    try {
      if (saved) this.resume(saved);
      else await this.connect('new');
    } catch (error) {
      void this.end(error as MoorageError);
      throw error;
    }
  }

  async send(message: object): Promise<void> {
    if (!this.isStarted || this.isClosed) throw this.closedError;
    if (this.waiting >= MAX_WAITING_MESSAGES)
      throw new MoorageError('OVERLOADED', `${MAX_WAITING_MESSAGES} messages are waiting for the gateway`);
    this.conversation.queued(message as RpcMessage);
    this.waiting++;
    const sent = this.queue.then(() => this.post(message as RpcMessage)).finally(() => this.waiting--);
    this.queue = sent.catch(() => {});
    await sent;
  }

  /** Ends the session. Nothing is sent after this. */
  close(): Promise<void> {
    return this.end(undefined);
  }

  /** Takes the tab to the login that `state.challenge` asks for. The gateway then sends it to `returnTo`. */
  async login(returnTo: string = location.href): Promise<void> {
    const { challenge } = this.current;
    if (!challenge) throw new MoorageError('INVALID_ARGUMENT', 'The server has not asked for a login');
    await this.api.returnFromLogin(challenge.state, new URL(returnTo, location.href).href);
    leaveForLogin(challenge.url);
  }

  private get isClosed(): boolean {
    return this.life.signal.aborted;
  }

  private get closedError(): MoorageError {
    return this.current.error ?? new MoorageError('CLOSED', 'This transport is not open');
  }

  private async connect(continuity: 'new' | 'afresh', handshake?: RpcMessage): Promise<void> {
    const { server, config } = this.options;
    const sessionId = await this.api.connect({ server, config });
    if (this.isClosed) {
      await this.api.disconnect(sessionId);
      throw this.closedError;
    }
    this.isReplaceable = false;
    this.update({ sessionId, continuity });
    if (handshake) await this.api.send(sessionId, handshake, this.conversation.nextKey());
    this.sit(sessionId, undefined);
  }

  private resume(saved: SavedSession): void {
    this.isReplaceable = true;
    this.update({ sessionId: saved.sessionId, continuity: 'resumed' });
    const reason = new MoorageError('QUESTION_REFUSED', 'The page left for a login before it answered');
    for (const refusal of this.conversation.takeOver(saved, reason)) this.send(refusal).catch(() => {});
    this.sit(saved.sessionId, saved.cursor);
  }

  private sit(sessionId: string, cursor: string | undefined): void {
    if (this.isClosed) return;
    this.seat = {
      sessionId,
      cursor,
      api: this.api,
      event: (event) => this.take(event),
      unreadable: (data) => this.conversation.unreadable(data),
      dropped: () => this.dropped(),
      refused: (error) => void this.end(error),
    };
    this.stream = SharedStream.join(this.seat);
  }

  private leaveStream(): void {
    if (this.seat) this.stream?.leave(this.seat);
    this.seat = undefined;
    this.stream = undefined;
  }

  /** The gateway takes a key once, so a message whose 202 was lost can be sent again and still runs once. */
  private async post(message: RpcMessage): Promise<void> {
    const key = this.conversation.nextKey();
    for (let tries = 1; ; tries++) {
      while (this.current.status !== 'connected' && !this.isClosed)
        await new Promise<void>((resolve) => (this.wakeQueue = resolve));
      if (this.isClosed) throw this.closedError;
      const outbound = this.conversation.outbound(message);
      if (!outbound) return;
      try {
        await this.api.send(this.current.sessionId as string, outbound, key);
        this.conversation.posted(message, 'taken');
        return;
      } catch (error) {
        const { code } = error as MoorageError;
        if (tries === MAX_TRIES || (code !== 'SESSION_ENDED' && code !== 'UNREACHABLE')) {
          this.conversation.posted(message, 'failed');
          throw error;
        }
        this.conversation.posted(message, code === 'UNREACHABLE' ? 'unsure' : 'no-session');
        this.dropped();
        this.stream?.reopen();
      }
    }
  }

  private take({ type, data }: StreamEvent): void {
    if (type === 'message') this.conversation.inbound(data as RpcMessage);
    else if (type === 'stdio_log') guarded(() => this.options.onLog?.(data));
    else if (type === 'auth_challenge') this.update(this.challenged(data));
    else if (type === 'auth_settled') this.update({ challenge: undefined });
    else if (type === 'transport_error') void this.end(errorOf(data));
    else if (type === 'unknown_session') this.startOver();
    else if (type === 'attached') {
      this.isReplaceable = true;
      this.update({ status: 'connected', ...this.challenged(data.challenge) });
    }
  }

  /** Hearing of the same login again changes nothing. */
  private challenged(challenge: TransportState['challenge']): Partial<TransportState> {
    return challenge?.state === this.current.challenge?.state ? {} : { challenge };
  }

  private dropped(): void {
    if (this.current.status === 'connected') this.update({ status: 'reconnecting' });
  }

  private startOver(): void {
    const lost = 'The session ended while the page was away. A request that it had may have run';
    const error = new MoorageError('SESSION_ENDED', lost, { outcome: 'unknown' });
    if (!this.isReplaceable) {
      void this.end(new MoorageError('SESSION_ENDED', 'The session ended before its stream could open'));
      return;
    }
    this.leaveStream();
    this.dropped();
    this.update({ sessionId: undefined, challenge: undefined });
    const handshake = this.conversation.startOver(error);
    if (!this.isClosed) this.connect('afresh', handshake).catch((failure) => this.end(failure));
  }

  /** Goes by the session's id, not its stream: on a reload, Chromium cancels that before `pagehide`. */
  private pageHidden({ persisted }: PageTransitionEvent): void {
    const { sessionId } = this.current;
    const isAwaited = sessionId !== undefined && reviseSaved(sessionId, this.describe());
    if (!persisted && !isAwaited) void this.close();
  }

  private pageShown({ persisted }: PageTransitionEvent): void {
    const { sessionId } = this.current;
    if (!persisted || sessionId === undefined) return;
    reviseSaved(sessionId, undefined);
    this.update({ continuity: 'resumed' });
  }

  private describe(): SavedSession | undefined {
    const { sessionId } = this.current;
    if (sessionId === undefined) return undefined;
    const { name, api, seat, conversation } = this;
    return { gateway: api.base, name, sessionId, cursor: seat?.cursor, ...conversation.handover };
  }

  private async end(error: MoorageError | undefined): Promise<void> {
    if (this.isClosed) return;
    this.life.abort();
    const { sessionId } = this.current;
    const released = sessionId === undefined ? undefined : this.api.disconnect(sessionId);
    if (sessionId !== undefined) reviseSaved(sessionId, undefined);
    this.leaveStream();
    this.update({ status: 'closed', challenge: undefined, error });
    if (error) {
      this.conversation.failAll(error);
      this.inTurn(() => this.onerror?.(error));
    }
    this.inTurn(() => this.onclose?.());
    await Promise.all([released, this.delivered]);
  }

  /** One SDK handles a notification a tick late, and would drop the progress that arrives with its response. */
  private inTurn(callback: () => void): void {
    this.delivered = this.delivered.then(() => guarded(callback));
  }

  private update(change: Partial<TransportState>): void {
    const before = this.current;
    const keys = Object.keys(change) as (keyof TransportState)[];
    if (before.status === 'closed' || keys.every((key) => change[key] === before[key])) return;
    this.current = { ...before, ...change };
    this.wakeQueue?.();
    guarded(() => this.options.onState?.(this.current));
  }
}
