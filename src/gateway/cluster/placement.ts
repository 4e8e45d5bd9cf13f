import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Bytes } from '../../message/bytes.js';
import type { Message } from '../../message/message.js';
import { NOBODY } from '../../routing/modern/routes.js';
import type { Core } from '../../session/core.js';
import type { Standing } from '../../session/lone-request.js';
import type { Session } from '../../session/session.js';
import type { Replicas } from '../replicas.js';
import { ownership, type Visit, type Visitor } from '../visit.js';
import { type Courier, refuseForNow, type Target } from './courier.js';
import type { Directory, Location } from './directory.js';
import { isGone, type Parcel, parcelOf } from './forward.js';
import { decline, hopOf, PeerGate } from './gate.js';
import { gatherEvents } from './gathered-events.js';
import { BLANK_MEMO, type HeldScopes } from './held-scopes.js';
import { canMove, type HeldSessions } from './held-sessions.js';
import { mayKeepState, nameOf, partsOf, serversAt } from './names.js';
import { Peer, type Query } from './peer.js';
import type { Roster } from './roster.js';
import type { Card, Taken } from './store.js';

const SESSION_ID = /^[\da-f-]{36}$/;
const PARKED_STATE = /^moorage\.([\da-f]+)\./;
const MAX_ID_LENGTH = 1024;
const ABOUT_A_TASK = new Set(['tasks/get', 'tasks/result', 'tasks/update', 'tasks/cancel']);

type Body = Message | Message[] | undefined;

export interface Parts {
  readonly core: Core;
  readonly card: () => Card;
  readonly roster: Roster;
  readonly directory: Directory;
  readonly courier: Courier;
  readonly sessions: HeldSessions;
  readonly scopes: HeldScopes;
}

/** Whether the request is about a call that has begun. If so, gives the test of whether a session has that call. */
function followUp({ headers }: IncomingMessage, body: Body): ((session: Session) => boolean) | undefined {
  if (Array.isArray(body)) return undefined;
  if (!body) {
    const lastEventId = headers['last-event-id'] as string | undefined;
    if (!lastEventId || lastEventId.startsWith('0.')) return undefined;
    return (session) => session.state === 'live' && session.outbox.holds(lastEventId);
  }
  const isFollowUp =
    body.isResponse || body.method === 'notifications/cancelled' || ABOUT_A_TASK.has(body.method);
  return isFollowUp ? (session) => session.expects(body) : undefined;
}

/** Which replica each kind of request belongs to. One that belongs here costs no trip to the store. */
export class Placement implements Replicas {
  private readonly gate: PeerGate;
  private readonly unscoped: Standing;
  private isLoginOpen: (state: string) => boolean = () => false;
  private self: Peer | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly id: string,
    secret: string,
  ) {
    this.gate = new PeerGate(id, secret, (query) => this.answer(query));
    this.unscoped = { statePrefix: `moorage.${id}.` };
  }

  intercept(req: IncomingMessage, res: ServerResponse): boolean {
    return this.gate.intercept(req, res);
  }

  legacy(visit: Visit, body: Body, here: () => void): void {
    const { core, roster, courier } = this.parts;
    const id = visit.req.headers['mcp-session-id'] as string | undefined;
    const isCalm = !roster.isLeaving && roster.leavers.length === 0 && !roster.catchUp();
    if (isCalm && id !== undefined && core.sessions.get(id)) {
      here();
      return;
    }
    const parcel = parcelOf(visit, body);
    if ((body as Message | undefined)?.method === 'initialize') courier.deliver(parcel, undefined, here);
    else if (id === undefined || !SESSION_ID.test(id)) here();
    else this.toSession(visit, parcel, id, here);
  }

  modern(visit: Visit, message: Message, here: (standing: Standing) => void): void {
    const { courier, directory, roster } = this.parts;
    const { req, endpoint, principal } = visit;
    const parcel = parcelOf(visit, message);
    const scope = req.headers['moorage-scope'] as string | undefined;
    const scopeName = scope === undefined ? undefined : nameOf('scope', principal, undefined, scope);
    const serve = (): void =>
      here(
        scopeName === undefined
          ? this.unscoped
          : { ...this.unscoped, ...this.parts.scopes.standingOf(scopeName) },
      );
    const { requestState, taskId } = message.params;
    const parkedAt = typeof requestState === 'string' ? PARKED_STATE.exec(requestState)?.[1] : undefined;
    if (parkedAt === this.id) {
      serve();
    } else if (parkedAt !== undefined) {
      const locate = async (): Promise<Location> => {
        if (!roster.peers.has(parkedAt)) await roster.refresh();
        return roster.peers.get(parkedAt) ?? (roster.hasJoined ? 'nowhere' : 'retry');
      };
      courier.deliver(parcel, { name: '', isHere: () => false, locate }, serve);
    } else if (
      ABOUT_A_TASK.has(message.method) &&
      typeof taskId === 'string' &&
      taskId.length <= MAX_ID_LENGTH
    ) {
      const name = nameOf('task', principal, endpoint, JSON.stringify([scope, taskId]));
      courier.deliver(
        parcel,
        { name, isHere: () => this.holds(name), locate: () => directory.search(name) },
        serve,
      );
    } else {
      this.toScope(visit, parcel, scope, scopeName, serve);
    }
  }

  oldSse(visit: Visit, id: string, body: Message | Message[], here: () => void): void {
    const { principal, endpoint } = visit;
    if (!SESSION_ID.test(id)) here();
    else
      this.parts.courier.deliver(
        parcelOf(visit, body),
        this.session(nameOf('session', principal, endpoint, id), id, visit),
        here,
      );
  }

  browser(visitor: Visitor, id: string | undefined, body: Bytes | undefined, here: () => void): void {
    if (id !== undefined && !SESSION_ID.test(id)) {
      here();
      return;
    }
    const target =
      id === undefined
        ? undefined
        : this.session(nameOf('session', visitor.principal, undefined, id), id, undefined);
    this.parts.courier.deliver(parcelOf(visitor, body), target, here);
  }

  browserEvents(visitor: Visitor, cursors: ReadonlyMap<string, string>, here: () => void): void {
    if (hopOf(visitor.req)) here();
    else void this.gather(visitor, cursors, here);
  }

  login(
    { req, res }: Pick<Visitor, 'req' | 'res'>,
    state: string,
    body: Bytes | undefined,
    here: () => void,
  ): void {
    const { courier, directory } = this.parts;
    const name = nameOf('login', undefined, undefined, state);
    if (state.length > MAX_ID_LENGTH) here();
    else
      courier.deliver(
        { req, res, account: undefined, body },
        { name, isHere: () => this.isLoginOpen(state), locate: () => directory.search(name) },
        here,
      );
  }

  findLoginsWith(isOpen: (state: string) => boolean): void {
    this.isLoginOpen = isOpen;
  }

  /** A call that began at a replica which is now leaving ends there, and the messages about it follow. */
  private toSession(visit: Visit, parcel: Parcel, id: string, here: () => void): void {
    const { roster, courier, sessions } = this.parts;
    const name = nameOf('session', visit.principal, visit.endpoint, id);
    const test = followUp(visit.req, parcel.body as Body);
    const hasCall = (): boolean => {
      const session = test && sessions.named(name, id);
      return Boolean(session && test?.(session));
    };
    if (hasCall()) here();
    else if (hopOf(visit.req) === 'past') decline(visit.res);
    else
      courier.deliver(parcel, this.session(name, id, visit), () => {
        const hasMoved = (sessions.ledger.get(name)?.generation ?? 0) > 0;
        if (test && hasMoved) courier.offer(parcel, roster.leavers, 'past', here);
        else here();
      });
  }

  private session(name: string, id: string, visit: Visit | undefined): Target {
    const { core, roster, directory, sessions } = this.parts;
    const take = (taken: Taken): void => {
      if (!visit) return;
      const origin = { ...ownership(visit), front: 'http', ...sessions.inherit(visit.endpoint, id, taken) };
      sessions.tellMoved(core.openSession(visit.endpoint, origin));
    };
    const isHere = (): boolean => {
      const session = core.sessions.get(id);
      return session !== undefined && !(roster.isLeaving && canMove(session));
    };
    return { name, isHere, locate: () => directory.locate({ name, take }) };
  }

  /** A scope matters only to a server that gives it a connection of its own. */
  private toScope(
    { endpoint, principal }: Visit,
    parcel: Parcel,
    scope: string | undefined,
    name: string | undefined,
    here: () => void,
  ): void {
    const { core, courier, directory, scopes } = this.parts;
    if (scope === undefined || name === undefined || !serversAt(core.servers, endpoint).some(mayKeepState)) {
      courier.deliver(parcel, undefined, here);
      return;
    }
    const refusal = scopes.has(name) ? undefined : scopes.refusalFor(principal);
    if (refusal) {
      refuseForNow(parcel.res, refusal);
    } else {
      const claimant = {
        name,
        first: BLANK_MEMO,
        take: (taken: Taken) => scopes.take(name, scope, principal, taken),
      };
      courier.deliver(
        parcel,
        { name, isHere: () => scopes.has(name), locate: () => directory.locate(claimant) },
        here,
      );
    }
  }

  /** Sessions that are nowhere go with this replica's own, whose stream says that they are unknown. */
  private async gather(
    visitor: Visitor,
    cursors: ReadonlyMap<string, string>,
    here: () => void,
  ): Promise<void> {
    const { card, courier, directory } = this.parts;
    const self = this.self ?? new Peer(card());
    this.self = self;
    self.update(card());
    const places = new Map<Peer, string[]>();
    const names: string[] = [];
    let isSettled = true;
    const place = async ([id, cursor]: [string, string]): Promise<void> => {
      const target = this.session(nameOf('session', visitor.principal, undefined, id), id, undefined);
      const found = target.isHere() || !SESSION_ID.test(id) ? 'nowhere' : await target.locate();
      if (found === 'retry' || found === 'unknown') isSettled = false;
      const peer = typeof found === 'object' ? found : self;
      places.set(peer, [...(places.get(peer) ?? []), `${id}:${cursor}`]);
      names.push(target.name);
    };
    await Promise.all([...cursors].map(place));
    if (isGone(visitor)) return;
    if (!isSettled)
      return refuseForNow(visitor.res, 'the replica that has one of these sessions is not known');
    if (places.size === 1 && places.has(self)) return here();
    const stopper = new AbortController();
    const entry = courier.standing.add(() => stopper.abort());
    await gatherEvents(visitor, places, stopper);
    courier.standing.remove(entry);
    for (const name of names) directory.forget(name);
  }

  private answer(query: Query): boolean {
    if (query.ask === 'alive') return true;
    if (query.ask === 'holds') return this.holds(query.name);
    this.parts.sessions.named(query.name, partsOf(query.name)[3])?.end('client');
    return true;
  }

  private holds(name: string): boolean {
    const { core, sessions } = this.parts;
    const [kind, principalName, place, id] = partsOf(name);
    if (kind === 'login') return this.isLoginOpen(id);
    if (kind !== 'task') return sessions.ledger.get(name) !== undefined;
    const [scope, taskId] = JSON.parse(id) as [string | null, string];
    const principal = principalName === null ? undefined : { name: principalName };
    const client = { principal, scope: scope ?? undefined, label: '', audience: NOBODY };
    return core.servers.all.some(
      (server) =>
        (place === server.name || place === core.servers.merged.name) &&
        server.sessionless.existing(client)?.holdsTask(taskId),
    );
  }
}
