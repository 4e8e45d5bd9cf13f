import type { ServerConnection } from '../../routing/work.js';
import type { Core } from '../../session/core.js';
import type { Session } from '../../session/session.js';
import { memoryOfTrees } from '../../upstream/process/memory.js';
import { pathOf } from '../paths.js';
import type { ConnectionView, Page, ServerView, SessionView } from './contract.js';
import type { Journal } from './journal.js';
import { matcher, pageOf, type Query } from './query.js';
import { connectionView, leasesOf, type Memory, serverView, sessionView, unavailableView } from './views.js';

/** Measuring reads the whole process table, so all who ask within this time get one measurement. */
const MEMORY_FRESH_MS = 3000;

/** Reads the gateway's present state for an operator. */
export class Inspector {
  private measured: { readonly at: number; readonly memory: Promise<Memory> } | undefined;

  constructor(
    private readonly core: Core,
    private readonly journal: Journal,
  ) {}

  async servers(): Promise<ServerView[]> {
    const memory = await this.memory();
    const { running, all, unavailable } = this.core.servers;
    const names = [...new Set(running.map(({ name }) => name))];
    return [
      ...names.map((name) => ({
        ...serverView(
          running.filter((server) => server.name === name),
          memory,
        ),
        path: all.some((server) => server.name === name) ? pathOf(name) : undefined,
        lastExit: this.journal.lastExitOf(name),
      })),
      ...unavailable
        .filter(({ name }) => !names.includes(name))
        .map(({ name, reason }) => unavailableView(name, reason)),
    ];
  }

  async connections(query: Query): Promise<Page<ConnectionView>> {
    const memory = await this.memory();
    const matches = matcher(query);
    const open = this.open
      .filter((each) =>
        matches(each.resource.server.name, () => [
          each.state,
          each.resource.pid,
          ...leasesOf(each).map(({ holder }) => holder.label),
        ]),
      )
      .sort((a, b) => b.id - a.id);
    const closed = this.journal.closed.filter(({ server, pid, ending }) =>
      matches(server, () => ['closed', pid, ending?.why]),
    );
    return pageOf<ServerConnection | ConnectionView, ConnectionView>([...open, ...closed], query, (each) =>
      'ending' in each ? each : connectionView(each, memory),
    );
  }

  sessions(query: Query): Page<SessionView> {
    const { sessions } = this.core;
    const matches = matcher(query);
    const found = [...sessions]
      .filter(({ endpoint, label, front, clientName, principal }) =>
        matches(endpoint.name, () => [label, front, clientName, principal?.name]),
      )
      .reverse();
    const inState = (state: Session['state']): Session[] => found.filter((each) => each.state === state);
    return pageOf([...inState('live'), ...inState('dormant')], query, (session) =>
      sessionView(session, sessions.dormantUntil(session)),
    );
  }

  private get open(): ServerConnection[] {
    return this.core.servers.running.flatMap(({ pool }) => [...pool.connections]);
  }

  private async memory(): Promise<Memory> {
    const at = performance.now();
    const pids = this.open.flatMap(({ resource }) => resource.pid ?? []);
    if (!this.measured || at - this.measured.at > MEMORY_FRESH_MS)
      this.measured = { at, memory: memoryOfTrees(pids) };
    return this.measured.memory;
  }
}
