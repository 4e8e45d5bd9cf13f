import type { OAuthSettings, ServerDefinition, UrlTarget } from '../../config/types.js';
import { Network } from '../remote/network.js';
import { LoginFile } from './store.js';

/** One principal at one server: everything that its login depends on. */
export interface Account {
  readonly server: string;
  readonly target: UrlTarget;
  readonly oauth: OAuthSettings;
  readonly principal: string | undefined;
  readonly file: LoginFile;
  /** Goes through the server's own proxy and CA settings. */
  readonly fetch: typeof fetch;
}

/** Undefined for a server that never uses OAuth: a command, `oauth: false`, or credentials of its own. */
export function accountAt({ name, target }: ServerDefinition, principal?: string): Account | undefined {
  if (target.type !== 'remote' || target.oauth === false) return undefined;
  if (Object.keys(target.headers).some((header) => header.toLowerCase() === 'authorization'))
    return undefined;
  const { username, password } = new URL(target.url);
  if (username || password) return undefined;
  const oauth = target.oauth ?? {};
  // Not a link's sockets, whose close could cut off a renewal after its refresh token was spent. Idle ones end by themselves.
  let network: Network | undefined;
  const fetch: Account['fetch'] = (address, init) => {
    network ??= new Network(name, target);
    return network.fetch(address, init);
  };
  return { server: name, target, oauth, principal, file: new LoginFile(target.url, oauth, principal), fetch };
}

/** Whether the client logs in as itself, with no person. */
export function isUnattended(account: Account): boolean {
  return account.oauth.grant === 'client_credentials';
}
