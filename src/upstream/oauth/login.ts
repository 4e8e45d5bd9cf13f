import { randomBytes } from 'node:crypto';
import {
  computeScopeUnion,
  exchangeAuthorization,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { isLoopbackUrl, isSecureUrl } from '../../loopback.js';
import { VERSION } from '../../version.js';
import { type Account, isUnattended } from './account.js';
import { type Demand, discover, loginAt, provokeDemand, scopeToAsk } from './discovery.js';
import { explained } from './failures.js';
import { checkAddress, guardedFetch } from './guarded-fetch.js';
import { withLock } from './lock.js';
import type { Authority, Login } from './store.js';
import { tokenRequest, tokensFrom } from './tokens.js';

/** A login that waits for a person. Keep it until their browser comes back with its `state`. */
export interface PendingLogin {
  /** The page to send them to. It is always an http(s) URL. */
  readonly url: string;
  readonly state: string;
  /** Takes the query of the redirect, once, and stores the login. Rejects with `LOGIN_FAILED`. */
  finish(params: URLSearchParams): Promise<void>;
}

type Client = Pick<Login, 'client' | 'registeredFor'>;

async function clientFor(
  account: Account,
  authority: Authority,
  redirectUri: string,
  scope: string | undefined,
): Promise<Client> {
  const { clientId, clientMetadataUrl } = account.oauth;
  const { metadata } = authority;
  if (clientId !== undefined) return { client: { client_id: clientId } };
  if (clientMetadataUrl && metadata?.client_id_metadata_document_supported) {
    return { client: { client_id: clientMetadataUrl } };
  }
  if (metadata && !metadata.registration_endpoint) {
    throw new Error(
      `${authority.issuer} takes only clients that are registered with it. Set "oauth.clientId"`,
    );
  }
  return withLock(account.file.path, async () => {
    const earlier = loginAt(account, authority);
    // A registration holds a client to the redirect URI and the scopes that it named.
    if (earlier?.registeredFor === redirectUri && earlier.scope === scope) {
      // If the client has been forgotten, only the person is told. So it is used again only if this login ends well.
      account.file.write({ ...earlier, registeredFor: undefined });
      return { client: earlier.client, registeredFor: redirectUri };
    }
    const methods = metadata?.token_endpoint_auth_methods_supported ?? ['none'];
    const client = await registerClient(authority.issuer, {
      metadata,
      scope,
      fetchFn: guardedFetch(account),
      clientMetadata: {
        client_name: 'Moorage',
        software_version: VERSION,
        application_type: isLoopbackUrl(new URL(redirectUri)) ? 'native' : 'web',
        redirect_uris: [redirectUri],
        grant_types: ['authorization_code', 'refresh_token'].filter(
          (grant) => metadata?.grant_types_supported?.includes(grant) ?? true,
        ),
        response_types: ['code'],
        token_endpoint_auth_method: ['none', 'client_secret_basic', 'client_secret_post'].find((method) =>
          methods.includes(method),
        ),
      },
    });
    return { client, registeredFor: redirectUri };
  });
}

/** An answer from the wrong issuer is not believed, even about an error. */
function codeIn(params: URLSearchParams, { issuer, metadata }: Authority): string {
  validateAuthorizationResponseIssuer({
    iss: params.get('iss') ?? undefined,
    expectedIssuer: issuer,
    issParameterSupported: metadata?.authorization_response_iss_parameter_supported === true,
  });
  const refusal = [params.get('error'), params.get('error_description')].filter(Boolean).join(': ');
  const code = params.get('code');
  if (refusal || !code) throw new Error(refusal || 'the browser came back without a code');
  return code;
}

/**
 * The first step of a person's login. The present login keeps working until the second replaces it.
 * Without a `demand`, the server is asked for one. Rejects with `LOGIN_FAILED`.
 */
export function beginLogin(account: Account, redirectUri: string, demand?: Demand): Promise<PendingLogin> {
  return explained(account, async () => {
    if (isUnattended(account)) throw new Error('it uses client credentials, which need no person');
    if (!isSecureUrl(redirectUri))
      throw new Error('the browser must come back to an https address, or to localhost');
    const demanded = demand ?? (await provokeDemand(account));
    const found = await discover(account, demanded);
    const { authority } = found;
    const { issuer, metadata, resource } = authority;
    if (metadata && !metadata.code_challenge_methods_supported?.includes('S256')) {
      throw new Error(`${issuer} does not declare PKCE with S256, which MCP requires`);
    }
    const page = new URL(metadata?.authorization_endpoint ?? issuer);
    checkAddress(account, page);

    const needed = scopeToAsk(account, demanded, found, loginAt(account, authority));
    const hasOffline = needed !== undefined && metadata?.scopes_supported?.includes('offline_access');
    const scope = hasOffline ? computeScopeUnion(needed, 'offline_access') : needed;
    const { client, registeredFor } = await clientFor(account, authority, redirectUri, scope);
    const state = randomBytes(32).toString('base64url');
    const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, {
      metadata,
      clientInformation: client,
      redirectUrl: redirectUri,
      scope,
      state,
      resource,
    });

    let isSpent = false;
    const finish = async (params: URLSearchParams): Promise<void> => {
      if (isSpent || params.get('state') !== state)
        throw new Error('the browser came back from another login');
      isSpent = true;
      const granted = await exchangeAuthorization(issuer, {
        ...tokenRequest(account, authority, client),
        authorizationCode: codeIn(params, authority),
        iss: params.get('iss') ?? undefined,
        codeVerifier,
        redirectUri,
      });
      const login = {
        authority,
        client,
        registeredFor,
        madeAt: Date.now(),
        scope,
        tokens: tokensFrom(granted),
      };
      await withLock(account.file.path, async () => account.file.write(login));
    };
    return {
      url: authorizationUrl.href,
      state,
      finish: (params) => explained(account, () => finish(params)),
    };
  });
}

/** Forgets the login and its client. */
export function logOut(account: Account): Promise<void> {
  return explained(account, () => withLock(account.file.path, async () => account.file.remove()));
}
