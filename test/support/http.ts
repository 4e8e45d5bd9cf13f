import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { onTestFinished } from 'vitest';

// Shares no code with src/ or an SDK, so that tests see exactly what is on the wire.

export interface HttpOptions {
  method?: string;
  /** A header set to `undefined` is left out. */
  headers?: Record<string, string | undefined>;
  /** Several pieces are sent chunked, with no Content-Length. */
  body?: string | Buffer | readonly string[];
}

export interface ServerSentEvent {
  id: string | undefined;
  data: string;
}

/** One HTTP request on a socket of its own, and as much of its response as has arrived. */
export class Reply {
  status = 0;
  headers: IncomingHttpHeaders = {};
  /** The body, unless it is an event stream. */
  text = '';
  readonly events: ServerSentEvent[] = [];
  readonly comments: string[] = [];
  /** The JSON-RPC messages so far, from either kind of body. */
  readonly messages = [];
  /** Resolves with the headers. */
  readonly begun: Promise<this>;
  /** Resolves when the response has ended; rejects if it is cut off. */
  readonly done: Promise<this>;
  isDone = false;

  private readonly request;
  private response: IncomingMessage | undefined;
  private unparsed = '';

  constructor(url: string, { method = 'GET', headers = {}, body }: HttpOptions = {}) {
    const given = Object.entries(headers).filter(([, value]) => value !== undefined);
    this.request = request(url, { method, headers: Object.fromEntries(given), agent: false });
    this.request.setHeader('Connection', 'keep-alive');
    this.begun = new Promise((resolve, reject) => {
      this.request.on('error', reject).on('response', (response) => {
        this.response = response;
        this.status = response.statusCode as number;
        this.headers = response.headers;
        resolve(this);
      });
    });
    this.done = this.begun.then(() => this.read(this.response as IncomingMessage));
    // Tests drop requests on purpose, and then await nothing.
    this.done.catch(() => {});
    onTestFinished(() => this.drop());
    if (Array.isArray(body)) for (const piece of body) this.request.write(piece);
    this.request.end(Array.isArray(body) ? undefined : body);
  }

  get isStream(): boolean {
    return this.headers['content-type'] === 'text/event-stream';
  }

  get lastEventId(): string | undefined {
    return this.events.findLast(({ id }) => id !== undefined)?.id;
  }

  /** The last message of the finished response. */
  async answer() {
    return (await this.done).messages.at(-1);
  }

  /** The messages so far with this method. */
  received(method: string) {
    return this.messages.filter((message) => message.method === method);
  }

  /** Closes the socket without a word, as a closed tab does. */
  drop(): void {
    this.request.destroy();
  }

  stopReading(): void {
    this.response?.pause();
  }

  readOn(): void {
    this.response?.resume();
  }

  private read(response: IncomingMessage): Promise<this> {
    return new Promise((resolve, reject) => {
      response.setEncoding('utf8').on('error', reject);
      response.on('data', (chunk: string) => {
        if (this.isStream) this.parse(chunk);
        else this.text += chunk;
      });
      response.on('end', () => {
        // A balancer's error page is no message.
        if (this.headers['content-type']?.includes('json') && this.text)
          this.messages.push(...[JSON.parse(this.text)].flat());
        this.isDone = true;
        this.drop();
        resolve(this);
      });
    });
  }

  private parse(chunk: string): void {
    this.unparsed += chunk;
    // Searching a long event again with each chunk would take quadratic time.
    if (!chunk.includes('\n')) return;
    const blocks = this.unparsed.split('\n\n');
    this.unparsed = blocks.pop() as string;
    for (const block of blocks) {
      const lines = block.split('\n');
      const field = (name: string) => lines.find((line) => line.startsWith(name))?.slice(name.length);
      const data = field('data: ');
      if (data === undefined) this.comments.push(block);
      else this.events.push({ id: field('id: '), data });
      if (data) this.messages.push(JSON.parse(data));
    }
  }
}

/** Sends one request and waits for all of its response. */
export const http = (url: string, options?: HttpOptions) => new Reply(url, options).done;
