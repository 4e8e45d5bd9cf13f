import type { ServerDefinition } from '../config/types.js';
import type { Link, LinkListener } from './link.js';
import type { LoginContext } from './oauth/authorizer.js';
import { RemoteLink } from './remote/remote-link.js';
import { StdioLink } from './stdio-link.js';

export type LinkOpener = (definition: ServerDefinition, listener: LinkListener, login?: LoginContext) => Link;

export const openLink: LinkOpener = (definition, listener, login = {}) => {
  const { name, target, settings } = definition;
  return target.type === 'stdio'
    ? new StdioLink(name, target, settings, listener)
    : new RemoteLink(definition, target, listener, login);
};
