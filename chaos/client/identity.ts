import type { Front, Identity } from '../oracle/facts.js';
import type { Random } from '../random.js';
import { type Era, SERVERS } from '../servers.js';

export const PRINCIPALS = ['ada', 'ben'];

const ERAS: Record<Front, Era[]> = {
  streamable: ['legacy'],
  streamless: ['legacy'],
  'modern-http': ['modern'],
  'old-sse': ['legacy', 'modern'],
  browser: ['legacy'],
  connect: ['legacy', 'modern'],
  'library-call': ['legacy'],
  'library-transport': ['legacy', 'modern'],
};

/** Gives the function that makes up a site's next client. Who may share a connection is taken from docs/eras.md. */
export function identities(site: string, fronts: readonly Front[], random: Random): () => Identity {
  const nextWay = random.deck(fronts.flatMap((front) => ERAS[front].map((era) => ({ front, era }))));
  const nextServer = random.deck(SERVERS);
  let count = 0;
  let server = nextServer();
  return () => {
    const name = `${site}-${++count}`;
    const { front, era } = nextWay();
    // Clients come to a server in groups, so that they meet there.
    if (random.chance(45)) server = nextServer();
    const isLibrary = front.startsWith('library');
    const isMerged = !isLibrary && front !== 'browser' && random.chance(12);
    const principal = isLibrary || front === 'connect' ? 'local' : random.pick(PRINCIPALS);
    const hasSession = front !== 'modern-http' && front !== 'library-call';
    const needsScope = front === 'modern-http' && (isMerged || !server.eras.includes('modern'));
    const scope = !hasSession && (needsScope || random.chance(60)) ? name : undefined;
    const own = hasSession || scope ? name : principal;
    const tenant = { isolated: own, 'per-user': principal, shared: 'everyone' }[server.mode];
    const tool = random.chance(75) ? 'write' : 'read';
    return { name, site, front, era, server, isMerged, principal, scope, tenant, tool };
  };
}
