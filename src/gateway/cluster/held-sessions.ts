import { randomUUID } from 'node:crypto';
import type { SessionEndReason } from '../../events.js';
import { warning } from '../../message/build.js';
import type { Endpoint } from '../../routing/endpoint.js';
import type { Core } from '../../session/core.js';
import type { Memo } from '../../session/memo.js';
import type { Session, SessionOrigin } from '../../session/session.js';
import type { Holding, Ledger } from './ledger.js';
import { mayKeepState, nameOf, serversAt } from './names.js';
import type { Roster } from './roster.js';
import type { Taken } from './store.js';

const RECORDED_FRONTS = new Set(['http', 'sse', 'browser']);
const MOVED = warning(
  'This session has moved to another replica. Notifications from that time may be missing',
);

/** The others end with their replica: their answers go out on one stream, which no other replica could continue. */
export function canMove({ front }: Pick<Session, 'front'>): boolean {
  return front === 'http';
}

function nameOfSession(
  endpoint: Endpoint,
  { front, principal }: Pick<SessionOrigin, 'front' | 'principal'>,
  id: string,
): string {
  return nameOf('session', principal, front === 'browser' ? undefined : endpoint, id);
}

/** One session's entry in the ledger. */
class HeldSession implements Holding {
  constructor(
    private readonly keeper: HeldSessions,
    private readonly id: string,
    readonly name: string,
    public generation: number,
    public memo: Memo | undefined,
  ) {}

  lost(): void {
    this.keeper.core.sessions.get(this.id)?.end('moved');
  }

  changed(memo: Memo): Promise<void> | undefined {
    const { ledger, roster } = this.keeper;
    if (ledger.get(this.name) !== this) return undefined;
    this.memo = memo;
    const saving = ledger.save(this);
    // Its handshake was still running at the hand-over.
    if (roster.isLeaving) ledger.letGo(this);
    return saving;
  }

  ended(reason: SessionEndReason): void {
    const { ledger, roster } = this.keeper;
    if (ledger.get(this.name) !== this) return;
    ledger.end(this, this.generation > 0 ? 'bury' : 'remove');
    if (this.generation === 0 || reason === 'moved') return;
    for (const peer of roster.leavers) void peer.ask({ ask: 'drop', name: this.name });
  }
}

/** Keeps a record of every session that came by HTTP, and carries on those of other replicas. */
export class HeldSessions {
  constructor(
    readonly core: Core,
    readonly ledger: Ledger,
    readonly roster: Roster,
  ) {
    core.sessions.registrar = (endpoint, origin) =>
      RECORDED_FRONTS.has(origin.front) ? this.register(endpoint, origin) : origin;
  }

  /** Also one that has been handed over, and only finishes its calls. */
  named(name: string, id: string): Session | undefined {
    const session = this.core.sessions.get(id);
    return session && nameOfSession(session.endpoint, session, id) === name ? session : undefined;
  }

  /** What `origin` needs to carry a session on. In doubt, every server that could hold state of it did. */
  inherit(endpoint: Endpoint, id: string, { generation, memo, isInDoubt }: Taken): Partial<SessionOrigin> {
    const possible = serversAt(this.core.servers, endpoint).filter(mayKeepState);
    const stateful = isInDoubt ? possible.map(({ name }) => name) : memo.stateful;
    return { id, generation, memo: { setup: memo.setup, stateful } };
  }

  tellMoved(session: Session): void {
    session.notification(MOVED);
  }

  /** Leaves each session that can move to whoever gets its next request. Its running calls finish here. */
  handOver(): void {
    const { core, ledger } = this;
    for (const session of core.sessions) {
      const holding = ledger.get(nameOfSession(session.endpoint, session, session.id));
      if (!holding?.memo) continue;
      if (session.pending.size > 0) {
        const stateful = new Set([...holding.memo.stateful, ...this.mayGainState(session)]);
        holding.memo = { setup: holding.memo.setup, stateful: [...stateful] };
        void ledger.save(holding);
      }
      ledger.letGo(holding);
      if (session.state === 'live') session.outbox.main.dismiss('completed');
    }
  }

  /** The servers at which a call of the session runs or waits. */
  private mayGainState({ id, endpoint }: Session): string[] {
    return serversAt(this.core.servers, endpoint)
      .filter(mayKeepState)
      .filter(
        (server) =>
          server === endpoint ||
          [...server.pool.connections].some(
            ({ resource, work }) => resource.owner === `session:${id}` && work.size > 0,
          ),
      )
      .map(({ name }) => name);
  }

  private register(endpoint: Endpoint, origin: SessionOrigin): SessionOrigin {
    const { id = randomUUID(), generation = 0, memo, onEnd } = origin;
    const holding = new HeldSession(this, id, nameOfSession(endpoint, origin, id), generation, memo);
    if (memo) this.ledger.adopt(holding);
    else this.ledger.add(holding);
    // Bound methods keep only the holding alive, where closures would keep this whole scope.
    const ended = holding.ended.bind(holding);
    return {
      ...origin,
      id,
      onMemo: canMove(origin) ? holding.changed.bind(holding) : undefined,
      onEnd: onEnd ? both(ended, onEnd) : ended,
    };
  }
}

function both<T>(first: (value: T) => void, second: (value: T) => void): (value: T) => void {
  return (value) => {
    first(value);
    second(value);
  };
}
