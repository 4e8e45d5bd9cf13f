import { withoutUndefined } from '../config/fields.js';
import { type Config, loadConfig } from '../config/index.js';
import { withoutSelf } from '../config/self.js';
import { MoorageError } from '../errors.js';

export interface ConfigOptions {
  readonly config?: string | undefined;
  readonly mode?: 'isolated' | 'shared';
  readonly env?: readonly string[];
  readonly inheritEnv?: boolean;
  readonly metrics?: boolean;
  readonly traces?: boolean;
  readonly auditLog?: string;
}

const SOLE_SERVER = 'default';

function usage(message: string): MoorageError {
  return new MoorageError('INVALID_ARGUMENT', message);
}

function variable(entry: string): [string, string] {
  const equals = entry.indexOf('=');
  if (equals > 0) return [entry.slice(0, equals), entry.slice(equals + 1)];
  const value = process.env[entry];
  if (value === undefined)
    throw usage('--env names a variable that is not set. Set it, or write --env NAME=VALUE');
  return [entry, value];
}

/** The servers that `moorage serve` was asked for: those of a file, or the one command. */
export function configToServe([command, ...args]: readonly string[], options: ConfigOptions): Config {
  const { config, mode, env, inheritEnv } = options;
  if (command !== undefined) {
    if (config !== undefined) throw usage('Give either --config or a command, not both');
    const variables = Object.fromEntries((env ?? []).map(variable));
    return { mcpServers: { [SOLE_SERVER]: { command, args, env: variables, mode, inheritEnv } } };
  }
  if (config === undefined) {
    throw usage(
      'Nothing to serve. Run "moorage serve --config FILE", or "moorage serve -- COMMAND ARG...", or first "moorage init"',
    );
  }
  if (mode || env || inheritEnv)
    throw usage('--mode, --env and --inherit-env go with a command; set them in the config');
  return withoutSelf(loadConfig(config));
}

/** An option on the command line wins over the file, also after a reload. */
export function withOptions(config: Config, { metrics, traces, auditLog }: ConfigOptions): Config {
  return { ...config, moorage: { ...config.moorage, ...withoutUndefined({ metrics, traces, auditLog }) } };
}
