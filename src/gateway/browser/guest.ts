import { basename } from 'node:path';
import { parseServer } from '../../config/server.js';
import type { ResolvedConfig, ServerDefinition } from '../../config/types.js';
import { MoorageError } from '../../errors.js';
import type { Principal } from '../../routing/key.js';

export interface Asker {
  readonly principal: Principal | undefined;
  readonly hasToken: boolean;
  /** Whether the gateway listens on loopback alone, and was addressed by a loopback name. */
  readonly isLocal: boolean;
}

/** Why this caller may not bring a server of its own, if so. One that may can run any command. */
export function guestRefusal(asker: Asker, { gateway }: ResolvedConfig): string | undefined {
  if (!asker.hasToken) return 'Under --no-auth, only the servers of the config can be used';
  if (asker.principal) return 'Only the operator can use a server that is not in the config';
  if (asker.isLocal || gateway.allowBrowserConfig) return undefined;
  return 'Off loopback, a server that is not in the config needs "moorage.allowBrowserConfig": true';
}

/** Throws `CONFIG_INVALID`. The name shows in logs, so it holds no argument and no path of a URL. */
export function guestDefinition(entry: unknown, { defaults }: ResolvedConfig): ServerDefinition {
  const server = parseServer(entry, ['config']);
  if (server.state !== 'ready') throw new MoorageError('CONFIG_INVALID', `"config" is ${server.state}`);
  const { target } = server;
  const label = target.type === 'stdio' ? basename(target.command) : new URL(target.url).host;
  const name = `guest:${label.replace(/\p{C}/gu, '').slice(0, 60)}`;
  // A guest leaves with its last session, so a spare would be for nobody.
  return { name, target, settings: { ...defaults, ...server.settings, warm: 0 } };
}
