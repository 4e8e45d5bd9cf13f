import { HttpError, type MoorageError } from '../../errors.js';
import type { Bytes } from '../../message/bytes.js';
import type { Message } from '../../message/message.js';
import { readFromServer } from '../../message/read.js';
import { type Head, HttpRequest, type Plan, type Recipient } from './http-request.js';
import { isTransient, Reconnection, streamPlan } from './reconnection.js';
import type { Remote } from './remote.js';

/** A request's response, a failure, or undefined for a message that the server only had to accept. */
export type Ending = Message | MoorageError | undefined;

export interface PostOptions {
  readonly url: URL;
  readonly headers: readonly string[];
  readonly privateHeaders: readonly string[];
  /** Where a request's response comes: on this POST alone, also on a GET that resumes it, or on another stream. */
  readonly answered: 'here' | 'resumably' | 'elsewhere';
  opened?(head: Head): void;
  /** Takes every message on the response but the answer. */
  message(message: Message): void;
  /** Called once, unless the post is stopped first. `head` is that of the latest response. */
  ended(ending: Ending, head: Head | undefined): void;
}

const CONTENT = ['content-type', 'application/json', 'accept', 'application/json, text/event-stream'];
const MAX_FAILED_RESUMPTIONS = 4;

/** A server that failed before it read the id answers with none, with null, or with one that it made up. */
function addressed(error: Message, id: Bytes): Message {
  if (error.id !== '') return error.withId(id);
  return readFromServer(error.bytes.replace('{', `{"id":${id},`) as Bytes) as Message;
}

/** One message on its way to a server, up to its answer. The message is never sent twice. */
export class Post implements Recipient {
  readonly position = new Reconnection();
  private request: HttpRequest;
  private head: Head | undefined;
  private isResuming = false;
  private hasEnded = false;

  constructor(
    private readonly remote: Remote,
    private readonly sent: Message,
    private readonly options: PostOptions,
  ) {
    const { url, privateHeaders } = options;
    const headers = [...CONTENT, ...options.headers];
    const plan: Plan = { method: 'POST', url, headers, privateHeaders, body: sent.bytes };
    this.request = new HttpRequest(remote, plan, this);
  }

  get mayHaveArrived(): boolean {
    return this.isResuming || this.request.mayHaveArrived;
  }

  /** Closes the stream now. */
  abort(): void {
    this.stop();
    this.request.abort();
  }

  /** Stops waiting for the answer. The stream stays a moment, as the server may have questions to withdraw. */
  stop(): void {
    this.hasEnded = true;
    this.position.stop();
    this.request.release();
  }

  opened(head: Head): void {
    this.head = head;
    this.options.opened?.(head);
    if (head.status >= 300) return;
    if (this.sent.kind !== 'request' || this.options.answered === 'elsewhere') this.end(undefined);
    else if (head.isEventStream) this.position.opened();
  }

  event(type: string, data: Bytes): void {
    // The refusal of a resumption is not the request's answer.
    if (this.isResuming && this.head?.status !== 200) return;
    if (type === 'message') {
      for (const message of this.remote.readEvent(data)) this.take(message);
    } else if (type === 'endpoint' && !this.isResuming) {
      // Some servers of the old SSE transport open their stream for any method, and ignore the body.
      this.end(
        new HttpError(405, this.remote.say('answered a POST with the stream of the old SSE transport')),
      );
    }
  }

  oversized(id: number | undefined): void {
    const error = this.remote.tooLarge();
    if (id !== undefined) this.end(error);
    else this.remote.listener.log(error.message, 'protocol');
  }

  complete(head: Head, body: Bytes): void {
    const { remote } = this;
    if (this.hasEnded) return;
    this.head = head;
    if (head.isEventStream && head.status < 300) {
      this.resume(remote.lost('ended its stream'));
      return;
    }
    if (this.isResuming && head.status !== 200) {
      const error = remote.lost(`lost its stream, and refused to resume it (HTTP ${head.status}),`);
      if (isTransient(head.status)) this.resume(error);
      else this.end(error);
      return;
    }
    if (this.sent.kind === 'request' && !head.isChallenge) {
      for (const message of remote.read(body) ?? []) this.take(message);
    }
    if (!this.hasEnded) this.end(remote.httpError(head.status, body));
  }

  broke(error: MoorageError): void {
    if (this.isResuming) this.resume(this.remote.lost(`lost its stream for good (${error.code})`));
    else if (error.code === 'CONNECTION_LOST') this.resume(error);
    else this.end(error);
  }

  private take(message: Message): void {
    const { id } = this.sent;
    if (!message.isResponse || this.sent.kind !== 'request') this.options.message(message);
    else if (message.id === id || message.id === `"${id}"`) this.end(message);
    else if (message.kind === 'error' && !this.namesAnother(message)) this.end(addressed(message, id));
    else this.options.message(message);
  }

  private namesAnother(response: Message): boolean {
    return this.head?.isEventStream === true && Number(response.id) > 0;
  }

  private resume(otherwise: MoorageError): void {
    const { position, options } = this;
    const { lastEventId } = position;
    if (this.hasEnded) return;
    position.ended();
    const isPossible = options.answered === 'resumably' && lastEventId !== undefined;
    if (!isPossible || position.failures >= MAX_FAILED_RESUMPTIONS) {
      this.end(otherwise);
      return;
    }
    this.isResuming = true;
    position.schedule(() => {
      const plan = streamPlan(options.url, [...options.headers, ...options.privateHeaders], lastEventId);
      this.request = new HttpRequest(this.remote, plan, this);
    });
  }

  private end(ending: Ending): void {
    if (this.hasEnded) return;
    this.stop();
    this.options.ended(ending, this.head);
  }
}
