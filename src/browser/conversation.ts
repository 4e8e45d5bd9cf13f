import { MoorageError, RPC_CODES } from '../errors.js';

type Id = string | number;

/** A JSON-RPC message, as far as a transport looks into it. */
export interface RpcMessage {
  readonly jsonrpc: '2.0';
  readonly id?: Id;
  readonly method?: string;
  readonly params?: { readonly _meta?: Record<string, unknown>; readonly [key: string]: unknown };
  readonly result?: unknown;
  readonly error?: { readonly code: number; readonly message: string; readonly data?: unknown };
}

/** What the next page needs in order to carry on. */
export interface Handover {
  readonly greeting: RpcMessage | 'awaited' | undefined;
  readonly questions: readonly Id[];
}

/** The same on every page, so that one page can take the answer to another's `initialize`. */
const HANDSHAKE_ID = 'initialize';
const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
const CANCELLED = 'notifications/cancelled';

function errorResponse(id: Id, { code, message, outcome }: MoorageError): RpcMessage {
  return { jsonrpc: '2.0', id, error: { code: RPC_CODES[code], message, data: { code, outcome } } };
}

/** A copy of `message` with `change` applied to everything in its params that names a client's request. */
function renamed(message: RpcMessage, change: (id: unknown) => unknown): RpcMessage {
  if (!message.params) return message;
  const params = { ...message.params };
  if (message.method === CANCELLED) params.requestId = change(params.requestId);
  if (message.method === 'notifications/progress') params.progressToken = change(params.progressToken);
  if (params._meta?.[SUBSCRIPTION_ID] !== undefined)
    params._meta = { ...params._meta, [SUBSCRIPTION_ID]: change(params._meta[SUBSCRIPTION_ID]) };
  return { ...message, params };
}

/**
 * Keeps a client and a session in step when one outlives the other: a session meets a new client after a login,
 * and a client meets a new session after the grace. Every client counts its ids from zero, so on the wire they
 * carry a mark of this one.
 */
export class Conversation {
  private readonly mark = `${Math.random().toString(36).slice(2, 10)}:`;
  /** The client's unanswered requests, and whether the session has been given each. */
  private readonly pending = new Map<Id, 'queued' | 'sent'>();
  private readonly questions = new Set<Id>();
  private handshake: RpcMessage | undefined;
  private greeting: Handover['greeting'];
  private keys = 0;

  constructor(
    private readonly deliver: (message: RpcMessage) => void,
    private readonly deliverLate: (response: RpcMessage) => void,
  ) {}

  get handover(): Handover {
    return { greeting: this.greeting, questions: [...this.questions] };
  }

  /** Returns the refusals of the questions that the page before left open. */
  takeOver({ greeting, questions }: Handover, reason: MoorageError): RpcMessage[] {
    this.greeting = greeting;
    for (const id of questions) this.questions.add(id);
    return questions.map((id) => errorResponse(id, reason));
  }

  /** A name for a message that no other page gives. */
  nextKey(): string {
    return this.marked(++this.keys);
  }

  /** The client has handed over a message, which may have to wait. */
  queued({ id, method, params }: RpcMessage): void {
    if (method === CANCELLED) this.pending.delete(params?.requestId as Id);
    else if (method !== undefined && id !== undefined) this.pending.set(id, 'queued');
  }

  /** What goes to the session for `message`, if anything still has to. */
  outbound(message: RpcMessage): RpcMessage | undefined {
    const { id, method, params } = message;
    if (method === undefined) return this.questions.has(id as Id) ? message : undefined;
    if (id === undefined) return method === CANCELLED ? renamed(message, this.marked) : message;
    if (!this.pending.has(id)) return undefined;
    this.pending.set(id, 'sent');
    if (method === 'initialize') return this.shakeHands(message);
    const request = { ...message, id: this.marked(id) };
    const token = params?._meta?.progressToken;
    if (token === undefined) return request;
    return {
      ...request,
      params: { ...params, _meta: { ...params?._meta, progressToken: this.marked(token) } },
    };
  }

  /**
   * What became of the message that `outbound` gave. After `no-session` it can go to the next session;
   * after `unsure`, only to the same one again.
   */
  posted({ id, method }: RpcMessage, outcome: 'taken' | 'no-session' | 'unsure' | 'failed'): void {
    if (id === undefined) return;
    if (outcome === 'unsure') {
      if (method === 'initialize' && this.greeting === 'awaited') this.greeting = undefined;
    } else if (method === undefined) this.questions.delete(id);
    else if (outcome === 'failed') this.pending.delete(id);
    else if (outcome === 'no-session' && this.pending.has(id)) this.pending.set(id, 'queued');
  }

  inbound(message: RpcMessage): void {
    const { id, method, params } = message;
    if (method === undefined) {
      if (id === HANDSHAKE_ID) this.greeted(message);
      else if (this.isMarked(id)) this.answer(this.unmarked(id) as Id, message);
      else this.deliverLate(message);
    } else if (id !== undefined) {
      this.questions.add(id);
      this.deliver(message);
    } else if (method !== 'notifications/progress' || this.isMarked(params?.progressToken)) {
      if (method === CANCELLED) this.questions.delete(params?.requestId as Id);
      this.deliver(renamed(message, this.unmarked));
    }
  }

  /** Fails the request whose id shows in text that is not JSON. */
  unreadable(text: string): void {
    const error = new MoorageError('BAD_RESPONSE', "The server's answer is not JSON", {
      outcome: 'answered',
    });
    for (const id of this.pending.keys())
      if (text.includes(JSON.stringify(this.marked(id)))) this.answer(id, errorResponse(id, error));
  }

  /** The session is gone, with all that it was given. Returns the handshake to repeat on the next one. */
  startOver(error: MoorageError): RpcMessage | undefined {
    const { handshake } = this;
    for (const requestId of this.questions)
      this.deliver({ jsonrpc: '2.0', method: CANCELLED, params: { requestId, reason: error.message } });
    this.questions.clear();
    for (const [id, state] of this.pending)
      if (state === 'sent' && id !== handshake?.id) this.answer(id, errorResponse(id, error));
    this.greeting = undefined;
    return handshake && this.shakeHands(handshake);
  }

  failAll(error: MoorageError): void {
    for (const id of this.pending.keys()) this.answer(id, errorResponse(id, error));
  }

  /** A session takes one `initialize`. A later client gets the answer to that one. */
  private shakeHands(request: RpcMessage): RpcMessage | undefined {
    const { greeting } = this;
    this.handshake = request;
    this.greeting ??= 'awaited';
    if (typeof greeting === 'object') this.greeted(greeting);
    return greeting === undefined ? { ...request, id: HANDSHAKE_ID } : undefined;
  }

  private greeted(response: RpcMessage): void {
    this.greeting = response;
    if (this.handshake) this.answer(this.handshake.id as Id, response);
  }

  private answer(id: Id, response: RpcMessage): void {
    if (this.pending.delete(id)) this.deliver({ ...response, id });
  }

  private readonly marked = (id: unknown): string => this.mark + JSON.stringify(id);

  private readonly unmarked = (id: unknown): unknown =>
    this.isMarked(id) ? JSON.parse(id.slice(this.mark.length)) : id;

  private isMarked(id: unknown): id is string {
    return typeof id === 'string' && id.startsWith(this.mark);
  }
}
