import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { lineBatcher, readLines } from '../../bench/lines.js';
import type { Ear, Wire } from '../client/wire.js';
import type { Identity } from '../oracle/facts.js';
import { Host } from './host.js';
import type { Order } from './library-host.js';
import { Site } from './site.js';

const PROGRAM = fileURLToPath(new URL('library-host.js', import.meta.url));

/** A program with a pool, which makes the calls that it is told to. Its lines to here are `CLIENT MESSAGE`. */
export class LibrarySite extends Site {
  readonly fronts = ['library-call', 'library-call', 'library-transport'] as const;
  readonly faults = ['reload'] as const;
  #ears = new Map<string, Ear>();
  #order: (order: Order) => void = () => {};

  async start(): Promise<void> {
    const host = new Host([PROGRAM, `${this.grounds.dist}/index.js`, this.configFile], this.env);
    const ears = new Map<string, Ear>();
    const write = lineBatcher(host.child.stdin);
    this.host = host;
    this.#ears = ears;
    this.#order = (order) => write(JSON.stringify(order));
    readLines(host.child.stdout, (bytes) => {
      const line = bytes.toString();
      const space = line.indexOf(' ');
      ears.get(line.slice(0, space))?.hear(line.slice(space + 1));
    });
    host.child.on('close', () => {
      for (const ear of ears.values()) ear.broke(undefined, 'BROKEN', 'The program is gone');
    });
    await host.until(once(host.child, 'message'));
  }

  wireFor({ name: client, front, server, scope }: Identity, ear: Ear): Wire {
    const order = this.#order;
    const ears = this.#ears.set(client, ear);
    order({ type: front === 'library-call' ? 'caller' : 'transport', client, server: server.name, scope });
    return {
      send: ({ text }) => order({ type: 'send', client, text }),
      leave: async () => order({ type: 'release', client }),
      vanish: () => {
        ears.delete(client);
        order({ type: 'close', client });
      },
    };
  }

  async reload(): Promise<void> {
    const { child } = this.host as Host;
    this.#order({ type: 'reload' });
    await once(child, 'message');
  }
}
