import { failureOf, type Http } from './http.js';
import type { Ear, Outgoing, Wire } from './wire.js';

/** The 2024-11-05 transport. */
export class OldSseWire implements Wire {
  #postPath = '';

  constructor(
    readonly http: Http,
    readonly path: string,
    readonly ear: Ear,
  ) {}

  get label(): string | undefined {
    return this.#postPath.split('sessionId=')[1]?.slice(0, 8);
  }

  open(): Promise<void> {
    return new Promise((resolve) => {
      this.http.send('GET', this.path, {}, '', {
        event: ({ event, data }) => {
          if (event !== 'endpoint') return this.ear.hear(data);
          this.#postPath = data;
          resolve();
        },
        end: (status, body) => {
          this.ear.broke(undefined, ...failureOf(status, body));
          resolve();
        },
      });
    });
  }

  send({ text, id }: Outgoing): void {
    void this.http.fetch('POST', this.#postPath, {}, text).then(({ status, body }) => {
      if (status !== 202 && id !== undefined) this.ear.broke(id, ...failureOf(status, body));
    });
  }

  setReading(isReading: boolean): void {
    this.http.setReading(isReading);
  }

  vanish(): void {
    this.http.close();
  }
}
