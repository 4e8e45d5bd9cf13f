import type { Principal } from '../../routing/key.js';
import { Server } from '../../routing/server.js';
import type { Core } from '../../session/core.js';
import type { Session } from '../../session/session.js';
import type { Credential } from './credential.js';

/** A session outlives tokens, and has the rights of the latest one that its principal used it with. */
export class SessionOwner implements Principal {
  /** The key of the rights that the session last heard of. */
  private known: string | undefined;

  constructor(public credential: Credential) {
    this.known = credential.rights?.key;
  }

  get name(): string {
    return this.credential.name;
  }

  get allowsServer(): Principal['allowsServer'] {
    return this.credential.allowsServer;
  }

  get allowsTool(): Principal['allowsTool'] {
    return this.credential.allowsTool;
  }

  follow(session: Session): void {
    const key = this.credential.rights?.key;
    if (key === this.known) return;
    this.known = key;
    session.rightsChanged();
  }
}

function mayUse({ rights }: Credential, { endpoint }: Session): boolean {
  return rights !== undefined && (!(endpoint instanceof Server) || rights.allowsServer(endpoint.name));
}

/** Whether the session is this caller's to use. If so, it has the caller's rights from now on. */
export function claimSession(session: Session, caller: Credential | undefined): boolean {
  const owner = session.principal;
  if (owner?.name !== caller?.name) return false;
  if (!caller || !(owner instanceof SessionOwner)) return true;
  if (!mayUse(caller, session)) return false;
  owner.credential = caller;
  owner.follow(session);
  return true;
}

/** Takes from every session and running call what a reload has taken from its principal. */
export function applyRights({ sessions, servers }: Core): void {
  for (const server of servers.running) {
    // Newest first, so that ending a running call does not start one that waits behind it.
    for (const call of [...server.permitted].reverse()) call.review();
  }
  for (const session of sessions) {
    const owner = session.principal;
    if (!(owner instanceof SessionOwner)) continue;
    if (mayUse(owner.credential, session)) owner.follow(session);
    else session.end('revoked');
  }
  for (const { listens } of [servers.merged, ...servers.all]) listens.listsChanged();
}
