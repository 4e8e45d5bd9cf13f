import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { MoorageError, messageOf } from '../errors.js';
import { request } from '../message/build.js';
import { encodeJson } from '../message/bytes.js';
import { isObject, type JsonObject } from '../message/json.js';
import type { Message } from '../message/message.js';
import { parseOutline } from '../message/outline.js';
import { readMessage } from '../message/read.js';
import { decodeWire, type Wire } from '../message/rope.js';
import type { Consumer } from '../session/consumer.js';
import type { Session } from '../session/session.js';

/** Fits the `Transport` of the official SDK, versions 1 and 2, and of frameworks that follow it. */
export interface PoolTransport {
  start(): Promise<void>;
  send(message: object): Promise<void>;
  /** Ends the session. Its own connection closes; a scope's or a shared one stays for others. */
  close(): Promise<void>;
  // biome-ignore lint/suspicious/noExplicitAny: each SDK assigns a handler of its own message type
  onmessage?: (message: any) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
}

/** A request with the four usual keys is known without reading it back from its JSON. */
function messageFrom(json: JsonObject): Message {
  const { jsonrpc, id, method, params } = json;
  const hasId = typeof id === 'string' || Number.isFinite(id);
  const isRequest = jsonrpc === '2.0' && hasId && typeof method === 'string' && isObject(params);
  if (isRequest && Object.keys(json).length === 4)
    return request(method, { ...params }).withId(encodeJson(id));
  return readMessage(encodeJson(json), true, parseOutline);
}

/** The in-process front: a session whose consumer is always there and always reading. */
export class SessionTransport implements PoolTransport, Consumer {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  readonly resumable = false;
  private session: Session | undefined;
  private delivered: Promise<void> = Promise.resolve();

  constructor(private readonly openSession: () => Session) {}

  async start(): Promise<void> {
    if (this.session) throw new MoorageError('INVALID_ARGUMENT', 'This transport was already started');
    this.session = this.openSession();
    this.session.listen(this);
  }

  async send(message: object): Promise<void> {
    if (this.session?.state !== 'live') throw new MoorageError('CLOSED', 'This transport is not open');
    let read: Message;
    try {
      read = messageFrom(message as JsonObject);
    } catch (cause) {
      throw new MoorageError('INVALID_ARGUMENT', messageOf(cause), { cause });
    }
    this.session.receive([read]);
  }

  async close(): Promise<void> {
    this.session?.end('client');
  }

  write(bytes: Wire): boolean {
    this.later(() => this.onmessage?.(decodeWire(bytes) as JSONRPCMessage));
    return true;
  }

  end(): void {
    this.later(() => this.onclose?.());
  }

  /** Clients expect to hear nothing from inside their own `send`, and may throw. One SDK handles a notification a tick late, so each message waits a tick for the one before. */
  private later(deliver: () => void): void {
    this.delivered = this.delivered.then(() => {
      try {
        deliver();
      } catch (error) {
        this.onerror?.(error as Error);
      }
    });
  }
}
