import type { ServerDefinition } from '../config/types.js';
import { MoorageError } from '../errors.js';
import type { Link, LinkListener } from './link.js';
import type { LoginContext } from './oauth/authorizer.js';
import { StdioLink } from './stdio-link.js';

export type LinkOpener = (definition: ServerDefinition, listener: LinkListener, login?: LoginContext) => Link;

export const openLink: LinkOpener = ({ name, target, settings }, listener) => {
  if (target.type === 'stdio') return new StdioLink(name, target, settings, listener);
  throw new MoorageError(
    'START_FAILED',
    `Server "${name}" has a URL; only servers with a command are supported`,
  );
};
