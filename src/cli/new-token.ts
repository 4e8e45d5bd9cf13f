import { resolveConfig } from '../config/resolve.js';
import type { NamedToken } from '../config/team.js';
import { MoorageError } from '../errors.js';
import { hashOf, newToken } from '../gateway/token.js';

export interface NewTokenOptions {
  readonly server?: readonly string[];
  readonly allServers?: boolean;
  readonly operator?: boolean;
  readonly metrics?: boolean;
  readonly expires?: string;
  readonly json?: boolean;
}

/** Lets people and secret scanners tell what they have found. */
const PREFIX = 'moorage_';

/** Makes a named token. It is stored nowhere: the config gets only its hash. */
export function printNewToken(name: string, options: NewTokenOptions): void {
  const { server, allServers, operator, metrics, expires } = options;
  const servers = allServers ? '*' : server;
  if (!servers && !operator && !metrics) {
    throw new MoorageError(
      'INVALID_ARGUMENT',
      'Say what the token may do: --server NAME, --all-servers, --operator or --metrics',
    );
  }
  const token = PREFIX + newToken();
  const entry: NamedToken = { sha256: hashOf(token), servers, operator, metrics, expires };
  const moorage = { tokens: { [name]: entry } };
  resolveConfig({ mcpServers: {}, moorage });
  if (expires !== undefined && Date.parse(expires) <= Date.now())
    throw new MoorageError('INVALID_ARGUMENT', '--expires is in the past');
  const lines = [
    `The token of ${name}. It is shown only this once:`,
    '',
    `  ${token}`,
    '',
    'Add this to the config. A running gateway picks it up when the file is saved:',
    '',
    ...JSON.stringify({ moorage }, null, 2).split('\n').slice(1, -1),
  ];
  process.stdout.write(`${options.json ? JSON.stringify({ token, moorage }) : lines.join('\n')}\n`);
}
