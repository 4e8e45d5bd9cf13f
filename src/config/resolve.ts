import type { Config } from './config.js';
import { serverTable, table, withoutUndefined } from './fields.js';
import { refuseMisplaced } from './misplaced.js';
import { check } from './problem.js';
import { parseServer } from './server.js';
import { DEFAULT_GATEWAY, DEFAULT_SETTINGS, moorageSchema } from './settings.js';
import { checkTeam } from './team-schema.js';
import type { ResolvedConfig, ServerDefinition } from './types.js';

/**
 * Validates a config and applies the defaults. Text is literal, and top-level keys that are no setting are ignored.
 * Throws `CONFIG_INVALID`, naming the key.
 */
export function resolveConfig(config: Config): ResolvedConfig {
  const root = check(table('an object with "mcpServers"'), config, []);
  refuseMisplaced(Object.keys(root));
  const { defaults = {}, ...gateway } = check(moorageSchema.optional(), root.moorage, ['moorage']) ?? {};
  checkTeam(withoutUndefined(gateway));
  const inherited = { ...DEFAULT_SETTINGS, ...withoutUndefined(defaults) };

  const servers: ServerDefinition[] = [];
  const unavailable: { name: string; reason: string }[] = [];
  for (const [name, value] of Object.entries(check(serverTable, root.mcpServers, ['mcpServers']))) {
    const server = parseServer(value, ['mcpServers', name]);
    if (server.state === 'unavailable') unavailable.push({ name, reason: server.reason });
    if (server.state === 'ready') {
      servers.push({ name, target: server.target, settings: { ...inherited, ...server.settings } });
    }
  }
  return {
    servers,
    unavailable,
    defaults: inherited,
    gateway: { ...DEFAULT_GATEWAY, ...withoutUndefined(gateway) },
  };
}
