import type { Endpoint } from '../../routing/endpoint.js';
import type { Principal } from '../../routing/key.js';
import type { Server } from '../../routing/server.js';
import type { Servers } from '../../routing/servers.js';

export type Kind = 'session' | 'scope' | 'task' | 'login';

/** `place` is the name of the endpoint, where the request has one. */
export type NameParts = [kind: Kind, principal: string | null, place: string | null, id: string];

/** The principal is part of a name, so someone else's id finds no record, and can start no take-over. */
export function nameOf(
  kind: Kind,
  principal: Principal | undefined,
  place: Endpoint | undefined,
  id: string,
): string {
  return JSON.stringify([kind, principal?.name ?? null, place?.name ?? null, id] satisfies NameParts);
}

export function partsOf(name: string): NameParts {
  return JSON.parse(name);
}

export function serversAt(servers: Servers, endpoint: Endpoint): Server[] {
  return servers.all.filter((server) => endpoint === servers.merged || endpoint === server);
}

export function mayKeepState({ settings }: Server): boolean {
  return settings.mode === 'isolated';
}
