import type { ServerDefinition } from '../config/types.js';
import { canonicalJson } from '../message/json.js';
import type { Server } from './server.js';

/** One client's hold on a server that it brought along. */
export interface Guest {
  readonly server: Server;
  /** Later calls do nothing. */
  release(): void;
}

/** Servers that are not in the config. Equal definitions are one server, which leaves with its last holder. */
export class Guests {
  private readonly held = new Map<string, { server: Server; holders: number }>();

  constructor(
    private readonly create: (definition: ServerDefinition) => Server,
    private readonly dismiss: (server: Server) => void,
  ) {}

  get all(): Server[] {
    return [...this.held.values()].map(({ server }) => server);
  }

  hold(definition: ServerDefinition): Guest {
    const key = canonicalJson(definition);
    const entry = this.held.get(key) ?? { server: this.create(definition), holders: 0 };
    this.held.set(key, entry);
    entry.holders++;
    let isReleased = false;
    return {
      server: entry.server,
      release: () => {
        if (isReleased) return;
        isReleased = true;
        if (--entry.holders > 0) return;
        this.held.delete(key);
        this.dismiss(entry.server);
      },
    };
  }
}
