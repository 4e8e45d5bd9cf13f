import { CLOSE_REASONS, type CloseReason, type MoorageEvent } from '../../events.js';
import type { Servers } from '../../routing/servers.js';
import type { ServerConnection } from '../../routing/work.js';
import type { ConnectionView, Ending, LogView } from './contract.js';
import { Ring } from './ring.js';
import { connectionView } from './views.js';

const MAX_LINES = 2000;
const MAX_LINE_LENGTH = 2000;
const MAX_CLOSED = 200;

/** What an operator may want to know after the fact: the latest log lines, and the connections that have closed. */
export class Journal {
  readonly logs = new Ring<LogView>(MAX_LINES);
  /** Newest first. */
  readonly closed: ConnectionView[] = [];
  private readonly open = new Map<number, ServerConnection>();
  private readonly exits = new Map<string, Ending>();

  constructor(private readonly servers: Servers) {
    servers.events.subscribe((event) => this.note(event));
  }

  lastExitOf(server: string): Ending | undefined {
    return this.exits.get(server);
  }

  private note(event: MoorageEvent): void {
    if (event.type === 'server.log') {
      this.log(event, event.source, event.line);
    } else if (event.type === 'connection.opened') {
      const connection = this.servers.connection(event.connection);
      if (connection) this.open.set(connection.id, connection);
      this.log(event, 'moorage', event.pid === undefined ? 'Opened' : `Started process ${event.pid}`);
    } else if (event.type === 'connection.closed') {
      this.noteClose(event, event.reason, event.error);
    } else if (event.type === 'config.reloaded') {
      this.log({ ...event, connection: 0 }, 'moorage', `Reloaded. Changed: ${event.changed.join(', ')}`);
    } else if (event.type === 'config.rejected') {
      this.log({ ...event, connection: 0 }, 'moorage', `The old config stays in use. ${event.error}`);
    }
  }

  private noteClose(place: Place, reason: CloseReason, error: string | undefined): void {
    const ending = { at: Date.now(), reason, why: CLOSE_REASONS[reason], error };
    this.log(place, 'moorage', `Closed: ${error ?? ending.why}`);
    const names = new Set(this.servers.running.map(({ name }) => name));
    this.exits.set(place.server, ending);
    for (const name of this.exits.keys()) if (!names.has(name)) this.exits.delete(name);

    const connection = this.open.get(place.connection);
    this.open.delete(place.connection);
    if (!connection) return;
    const view = connectionView(connection, undefined);
    const timeline = view.timeline.filter(({ state }) => state !== 'closed');
    this.closed.unshift({
      ...view,
      state: 'closed',
      ending,
      timeline: [...timeline, { at: ending.at, state: 'closed' }],
    });
    this.closed.splice(MAX_CLOSED);
  }

  private log({ server, connection }: Place, source: LogView['source'], line: string): void {
    const { logs } = this;
    logs.push({
      seq: logs.last + 1,
      at: Date.now(),
      server,
      connection,
      source,
      line: line.slice(0, MAX_LINE_LENGTH),
    });
  }
}

interface Place {
  readonly server: string;
  readonly connection: number;
}
