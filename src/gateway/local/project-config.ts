import { resolve } from 'node:path';
import { existingOwnConfig } from '../../config/home.js';
import { loadConfig, type ResolvedConfig, resolveConfig, type ServerDefinition } from '../../config/index.js';
import { withoutSelf } from '../../config/self.js';
import { childEnvironment } from '../../upstream/process/environment.js';
import type { Hello } from './protocol.js';

/** Only files that were named count. One that merely lies in the folder could run anything. */
export function filesOf({ configs }: Hello): readonly string[] {
  return configs.length > 0 ? configs : [existingOwnConfig() ?? []].flat();
}

/** A process starts where, and with what, it would have got from the client itself. */
function asClientWouldStart(definition: ServerDefinition, { cwd, env }: Hello): ServerDefinition {
  const { target, settings } = definition;
  if (target.type !== 'stdio') return definition;
  const hostEnv = childEnvironment({}, settings.inheritEnv, env);
  return { ...definition, target: { ...target, cwd: resolve(cwd, target.cwd ?? '.'), hostEnv } };
}

/** The files as one client reads them. Of two servers with one name, that of the later file counts. */
export function readProjectConfig(
  files: readonly string[],
  hello: Hello,
  ownOrigin: string,
  onFile: (file: string) => void,
): ResolvedConfig {
  const { cwd, env } = hello;
  const configs = files.map((file) =>
    resolveConfig(withoutSelf(loadConfig(file, { cwd, env, onFile }), ownOrigin)),
  );
  const entries = configs.flatMap(({ servers, unavailable }) => [...servers, ...unavailable]);
  const latest = [...new Map(entries.map((entry) => [entry.name, entry])).values()];
  return {
    ...(configs.at(-1) as ResolvedConfig),
    servers: latest.filter((entry) => 'target' in entry).map((each) => asClientWouldStart(each, hello)),
    unavailable: latest.filter((entry) => 'reason' in entry),
  };
}
