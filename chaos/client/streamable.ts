import { type Exchange, failureOf, type Headers, type Http } from './http.js';
import type { Ear, Id, Outgoing, Wire } from './wire.js';

/** A POST's response, or the session's own stream if it has no `id`. */
interface Stream {
  readonly id: Id | undefined;
  lastEventId?: string;
  exchange?: Exchange;
}

/** Streamable HTTP of the legacy era. */
export class StreamableWire implements Wire {
  readonly #session: Headers = {};
  readonly #streams = new Set<Stream>();

  constructor(
    readonly http: Http,
    readonly path: string,
    readonly ear: Ear,
    readonly holdsStream: boolean,
  ) {}

  get label(): string | undefined {
    return this.#session['Mcp-Session-Id']?.slice(0, 8);
  }

  async listen(): Promise<void> {
    if (this.holdsStream) await this.#follow({ id: undefined }, 'GET', '');
  }

  send({ text, id }: Outgoing): void {
    if (id === undefined) void this.http.fetch('POST', this.path, this.#session, text);
    else void this.#follow({ id }, 'POST', text);
  }

  setReading(isReading: boolean): void {
    this.http.setReading(isReading);
  }

  drop(): () => Promise<void> {
    const dropped = [...this.#streams].filter(({ lastEventId }) => lastEventId);
    for (const { exchange } of dropped) exchange?.abort();
    return async () => void (await Promise.all(dropped.map((stream) => this.#follow(stream, 'GET', ''))));
  }

  async leave(): Promise<void> {
    await this.http.fetch('DELETE', this.path, this.#session);
  }

  vanish(): void {
    this.http.close();
  }

  /** Resolves once the response has begun, or failed to. */
  #follow(stream: Stream, method: string, body: string): Promise<void> {
    const { id, lastEventId } = stream;
    const headers = lastEventId ? { ...this.#session, 'Last-Event-ID': lastEventId } : this.#session;
    this.#streams.add(stream);
    return new Promise((resolve) => {
      stream.exchange = this.http.send(method, this.path, headers, body, {
        head: ({ headers }) => {
          const given = headers['mcp-session-id'];
          if (given) this.#session['Mcp-Session-Id'] = given as string;
          resolve();
        },
        eventId: (eventId) => {
          stream.lastEventId = eventId;
        },
        event: ({ data }) => this.ear.hear(data),
        end: (status, text) => {
          this.#streams.delete(stream);
          if (status === 200 && text) this.ear.hear(text);
          // The answers on other streams may still be on their way when the session's own one ends.
          if (id !== undefined) this.ear.broke(id, ...failureOf(status, text));
          resolve();
        },
      });
    });
  }
}
