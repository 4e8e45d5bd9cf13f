import { CLOSE_REASONS } from '../../events.js';
import { Call } from '../../routing/call.js';
import type { Server } from '../../routing/server.js';
import type { ServerConnection, ServerLease } from '../../routing/work.js';
import type { Session } from '../../session/session.js';
import { clipped, nameOf, uriOf } from '../observe/call-facts.js';
import { wallTime } from './clock.js';
import type { ConnectionView, LeaseView, ServerState, ServerView, SessionView } from './contract.js';

const MAX_LEASES_SHOWN = 50;

/** Resident bytes by the pid at the root of each tree. */
export type Memory = ReadonlyMap<number, number>;

function deadline(reading: number | undefined): number | undefined {
  return reading !== undefined && Number.isFinite(reading) ? wallTime(reading) : undefined;
}

function leaseView({ kind, holder, state, since }: ServerLease): LeaseView {
  const call = holder instanceof Call ? holder : undefined;
  const work = call && [clipped(call.request.method), nameOf(call) ?? uriOf(call)].filter(Boolean).join(' ');
  return { kind, holder: holder.label, isWaiting: state === 'waiting', since: wallTime(since), work };
}

export function leasesOf({ work, holds }: ServerConnection): ServerLease[] {
  return [...work, ...holds];
}

export function connectionView(connection: ServerConnection, memory: Memory | undefined): ConnectionView {
  const { id, state, isBlank, closeReason, idleSince, timeline, resource } = connection;
  const { server, pid, hasPrivateState } = resource;
  const leases = leasesOf(connection).sort((a, b) => a.since - b.since);
  return {
    id,
    server: server.name,
    state,
    retired: closeReason && CLOSE_REASONS[closeReason],
    pid,
    memoryBytes: memory?.get(pid as number),
    hasPrivateState,
    evictsAt: state === 'idle' && !isBlank ? deadline(idleSince + server.settings.idleTimeout) : undefined,
    leaseCount: leases.length,
    leases: leases.slice(0, MAX_LEASES_SHOWN).map(leaseView),
    timeline: timeline.moments.map(({ at, state }) => ({ at: wallTime(at), state })),
    ending: undefined,
  };
}

export function sessionView(session: Session, dormantUntil: number | undefined): SessionView {
  const { presence } = session;
  const backlog = session.state === 'dormant' ? undefined : session.outbox.backlog;
  return {
    label: session.label,
    server: session.endpoint.name,
    front: session.front,
    client: session.clientName,
    principal: session.principal?.name,
    state: session.state === 'dormant' ? 'dormant' : presence.isAttached ? 'attached' : 'detached',
    openedAt: session.openedAt,
    reapsAt: deadline(dormantUntil ?? presence.expiresAt),
    calls: session.pending.size,
    queuedEvents: backlog?.unreadCount ?? 0,
    queuedBytes: backlog?.unreadBytes ?? 0,
  };
}

function stateOf(
  servers: readonly Server[],
  connections: readonly ServerConnection[],
  calls: number,
): ServerState {
  if (servers.some(({ pool }) => pool.isPaused)) return 'paused';
  if (calls > 0) return 'busy';
  if (servers.some(({ pool }) => pool.backoff.startError || pool.backoff.remaining > 0)) return 'failing';
  if (connections.some(({ state }) => state === 'busy' || state === 'idle')) return 'idle';
  return connections.some(({ state }) => state === 'starting') ? 'starting' : 'stopped';
}

/** `servers` have one name: the config's own first, then any that clients brought along or that are leaving. */
export function serverView(
  servers: readonly Server[],
  memory: Memory,
): Omit<ServerView, 'path' | 'lastExit'> {
  const { name, definition, settings } = servers[0] as Server;
  const { target } = definition;
  const connections = servers.flatMap(({ pool }) => [...pool.connections]);
  const work = servers.flatMap(({ pool }) => [...pool.leases()]).filter((lease) => lease.isWork);
  const calls = work.filter(({ state, kind }) => state === 'held' && kind !== 'control').length;
  const sizes = connections.flatMap(({ resource }) => memory.get(resource.pid as number) ?? []);
  const state = stateOf(servers, connections, calls);
  const errors = servers.flatMap(({ pool }) => pool.backoff.lastError ?? []);
  return {
    name,
    state,
    problem: state === 'failing' ? errors[0]?.message : undefined,
    transport: target.type,
    target: target.type === 'stdio' ? target.command : new URL(target.url).origin,
    mode: settings.mode,
    connections: connections.length,
    maxConnections: settings.maxConnections,
    calls,
    waiting: work.filter(({ state }) => state === 'waiting').length,
    memoryBytes: sizes.length > 0 ? sizes.reduce((sum, size) => sum + size) : undefined,
  };
}

export function unavailableView(name: string, problem: string): ServerView {
  const unknown = { transport: undefined, target: undefined, mode: undefined, path: undefined };
  const nothing = { connections: 0, maxConnections: 0, calls: 0, waiting: 0, memoryBytes: undefined };
  return { name, state: 'unavailable', problem, ...unknown, ...nothing, lastExit: undefined };
}
