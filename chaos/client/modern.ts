import { MODERN_VERSION } from '../servers.js';
import { type Exchange, failureOf, type Http } from './http.js';
import type { Ear, Id, Outgoing, Wire } from './wire.js';

/** Streamable HTTP of the modern era: each POST is all there is. */
export class ModernWire implements Wire {
  readonly #open = new Map<Id, Exchange>();

  constructor(
    readonly http: Http,
    readonly path: string,
    readonly ear: Ear,
    readonly scope: string | undefined,
  ) {}

  send(request: Outgoing): void {
    const { text, id, method, tool } = request as Required<Outgoing>;
    const headers = {
      'MCP-Protocol-Version': MODERN_VERSION,
      'Mcp-Method': method,
      ...(tool && { 'Mcp-Name': tool }),
      ...(this.scope && { 'Moorage-Scope': this.scope }),
    };
    const exchange = this.http.send('POST', this.path, headers, text, {
      event: ({ data }) => this.ear.hear(data),
      end: (status, body) => {
        this.#open.delete(id);
        if (status === 200 && body) this.ear.hear(body);
        this.ear.broke(id, ...failureOf(status, body));
      },
    });
    this.#open.set(id, exchange);
  }

  cancel(id: Id): void {
    this.#open.get(id)?.abort();
    this.#open.delete(id);
  }

  setReading(isReading: boolean): void {
    this.http.setReading(isReading);
  }

  vanish(): void {
    this.http.close();
  }
}
