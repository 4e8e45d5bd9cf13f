import { createPrivateKey } from 'node:crypto';
import {
  type AddClientAuthentication,
  createPrivateKeyJwtAuth,
  fetchToken,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import { MINUTE, SECOND } from '../../config/quantities.js';
import { type Account, isUnattended } from './account.js';
import { type Demand, discover, loginAt, scopeToAsk } from './discovery.js';
import { guardedFetch } from './guarded-fetch.js';
import type { Authority, Login, Tokens } from './store.js';

const CURVE_ALGORITHMS: Readonly<Record<string, string>> = {
  'P-256': 'ES256',
  'P-384': 'ES384',
  'P-521': 'ES512',
};

/** The answers to a refresh which mean that it will never work again. Any other failure may pass. */
const DISOWNED = ['invalid_grant', 'invalid_client', 'unauthorized_client'];

function signedAssertion(clientId: string, pem: string): AddClientAuthentication {
  const privateKey = createPrivateKey(pem).export({ format: 'jwk' });
  const alg = CURVE_ALGORITHMS[privateKey.crv ?? ''] ?? 'RS256';
  return createPrivateKeyJwtAuth({ issuer: clientId, subject: clientId, privateKey, alg });
}

/** The options that every request to the token endpoint shares. */
export function tokenRequest(account: Account, authority: Authority, client: OAuthClientInformationMixed) {
  const { clientSecret, privateKey } = account.oauth;
  return {
    metadata: authority.metadata,
    resource: authority.resource,
    clientInformation: clientSecret === undefined ? client : { ...client, client_secret: clientSecret },
    addClientAuthentication:
      privateKey === undefined ? undefined : signedAssertion(client.client_id, privateKey),
    fetchFn: guardedFetch(account),
  };
}

export function tokensFrom({
  access_token: access,
  refresh_token: refresh,
  expires_in,
}: OAuthTokens): Tokens {
  if (!/^[!-~]+$/.test(access)) throw new Error('the access token does not fit in an HTTP header');
  if (!expires_in) return { access, refresh };
  const lifetime = expires_in * SECOND;
  const expiresAt = Date.now() + lifetime;
  return { access, refresh, renewAt: expiresAt - Math.min(MINUTE, lifetime / 2), expiresAt };
}

/** Logs in as the client itself. The caller holds the lock. */
async function logInUnattended(account: Account, authority: Authority, scope?: string): Promise<void> {
  const client = { client_id: account.oauth.clientId as string };
  const { clientInformation, addClientAuthentication, ...options } = tokenRequest(account, authority, client);
  // The SDK has this grant only behind a provider, of which `fetchToken` uses no more than this.
  const provider: Partial<OAuthClientProvider> = {
    clientMetadata: { redirect_uris: [] },
    clientInformation: () => clientInformation,
    addClientAuthentication,
    prepareTokenRequest: () =>
      new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }),
  };
  const tokens = tokensFrom(await fetchToken(provider as OAuthClientProvider, authority.issuer, options));
  account.file.write({ authority, client, scope, tokens });
}

/** Replaces the tokens without a person, or drops them if they are disowned. The caller holds the lock. */
export async function renew(account: Account, login: Login): Promise<void> {
  const { authority, client, scope } = login;
  if (isUnattended(account)) return logInUnattended(account, authority, scope);
  const refreshToken = login.tokens?.refresh;
  if (refreshToken === undefined) return;
  try {
    const options = { ...tokenRequest(account, authority, client), refreshToken };
    account.file.write({
      ...login,
      tokens: tokensFrom(await refreshAuthorization(authority.issuer, options)),
    });
  } catch (error) {
    if (!(error instanceof OAuthError && DISOWNED.includes(error.code))) throw error;
    const isClientRefused = error.code !== 'invalid_grant';
    // A configured client may only have the wrong secret, and the login works again once that is put right.
    if (isClientRefused && account.oauth.clientId !== undefined) throw error;
    account.file.write({ ...login, tokens: undefined, ...(isClientRefused && { registeredFor: undefined }) });
  }
}

/** As `renew`, after a refusal: the server may have moved to another authorization server, or want more scopes. */
export async function renewRefused(account: Account, demand: Demand): Promise<void> {
  const found = await discover(account, demand);
  const { authority } = found;
  const login = loginAt(account, authority);
  if (isUnattended(account))
    await logInUnattended(account, authority, scopeToAsk(account, demand, found, login));
  else if (login) await renew(account, { ...login, authority });
}
