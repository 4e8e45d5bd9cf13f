import type { Grant, PrincipalLimits, ServerRights } from '../../config/team.js';
import type { Principal } from '../../routing/key.js';

type Tools = '*' | ReadonlySet<string>;

function entriesOf(servers: Exclude<ServerRights, '*'>): [string, '*' | readonly string[]][] {
  return Array.isArray(servers) ? servers.map((name) => [name, '*']) : Object.entries(servers);
}

function toolsByServer(grants: readonly Grant[]): '*' | ReadonlyMap<string, Tools> {
  const union = new Map<string, Tools>();
  for (const { servers = [] } of grants) {
    if (servers === '*') return '*';
    for (const [server, tools] of entriesOf(servers)) {
      const earlier = union.get(server) ?? [];
      union.set(server, earlier === '*' || tools === '*' ? '*' : new Set([...earlier, ...tools]));
    }
  }
  return union;
}

/** Of several values for a limit, the highest counts. */
function mostGenerous(grants: readonly Grant[]): Partial<PrincipalLimits> {
  const entries = grants.flatMap(({ limits = {} }) => Object.entries(limits));
  return Object.fromEntries(entries.sort(([, a], [, b]) => a - b));
}

/** All that some grants allow together. */
export class Rights {
  readonly operator: boolean;
  readonly metrics: boolean;
  readonly limits: PrincipalLimits;
  readonly allowsServer: (server: string) => boolean;
  readonly allowsTool: Principal['allowsTool'];
  /** Rights with equal keys allow the same servers and tools. */
  readonly key: string;

  constructor(grants: readonly Grant[], usualLimits: PrincipalLimits) {
    const servers = toolsByServer(grants);
    this.operator = grants.some(({ operator }) => operator);
    this.metrics = this.operator || grants.some(({ metrics }) => metrics);
    this.limits = { ...usualLimits, ...mostGenerous(grants) };
    this.allowsServer = (server) => servers === '*' || servers.has(server);
    this.key = JSON.stringify(servers, (_, value) => (value.size === undefined ? value : [...value]));
    if (servers === '*' || [...servers.values()].every((tools) => tools === '*')) return;
    this.allowsTool = (server, tool) => {
      const tools = servers.get(server);
      return tools === '*' || tools?.has(tool) === true;
    };
  }
}
