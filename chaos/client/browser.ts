import type { EventSourceMessage } from 'eventsource-parser';
import { type Exchange, failureOf, type Http } from './http.js';
import type { Ear, Outgoing, Wire } from './wire.js';

const API = '/api/mcp';

/** The HTTP API that pages use. */
export class BrowserWire implements Wire {
  #sessionId = '';
  #lastEventId: string | undefined;
  #stream: Exchange | undefined;

  constructor(
    readonly http: Http,
    readonly server: string,
    readonly ear: Ear,
  ) {}

  get label(): string {
    return this.#sessionId.slice(0, 8);
  }

  async open(): Promise<void> {
    const { status, body } = await this.#post('connect', JSON.stringify({ server: this.server }));
    if (status !== 200) return this.ear.broke(undefined, ...failureOf(status, body));
    this.#sessionId = JSON.parse(body).sessionId;
    await this.#follow();
  }

  send({ text, id }: Outgoing): void {
    void this.#post('send', `{"sessionId":"${this.#sessionId}","message":${text}}`).then(
      ({ status, body }) => {
        if (status !== 202 && id !== undefined) this.ear.broke(id, ...failureOf(status, body));
      },
    );
  }

  setReading(isReading: boolean): void {
    this.http.setReading(isReading);
  }

  drop(): () => Promise<void> {
    if (this.#lastEventId === undefined) return async () => {};
    this.#stream?.abort();
    return () => this.#follow();
  }

  async leave(): Promise<void> {
    await this.#post('disconnect', JSON.stringify({ sessionId: this.#sessionId }));
  }

  vanish(): void {
    this.http.close();
  }

  #post(route: string, body: string): ReturnType<Http['fetch']> {
    return this.http.fetch('POST', `${API}/${route}`, {}, body);
  }

  #follow(): Promise<void> {
    const headers = this.#lastEventId ? { 'Last-Event-ID': this.#lastEventId } : undefined;
    return new Promise((resolve) => {
      this.#stream = this.http.send('GET', `${API}/events?sessionId=${this.#sessionId}`, { ...headers }, '', {
        head: () => resolve(),
        eventId: (id) => {
          this.#lastEventId = id;
        },
        event: (event) => this.#take(event),
        end: (status, body) => {
          this.ear.broke(undefined, ...failureOf(status, body));
          resolve();
        },
      });
    });
  }

  #take({ event, data: text }: EventSourceMessage): void {
    if (event === 'message') {
      // Cut out, since parsing would change the payload's spelling.
      this.ear.hear(text.slice('{"data":'.length, text.lastIndexOf(',"type":')));
      return;
    }
    const { data } = JSON.parse(text);
    if (event === 'transport_error')
      this.ear.broke(undefined, 'SESSION_ENDED', `${data.code}: ${data.message}`);
    else if (data.dropped) this.ear.toldLost(data.dropped);
  }
}
