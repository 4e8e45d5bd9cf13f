import { createRemoteJWKSet, customFetch, errors, type JWTVerifyGetKey, jwtVerify } from 'jose';
import type { OidcSettings } from '../../config/team.js';
import { messageOf } from '../../errors.js';
import { isSecureUrl } from '../../loopback.js';
import { objectIn } from '../../message/json.js';
import { Network } from '../../upstream/remote/network.js';
import { Denial, EXPIRED, type Proof } from './policy.js';

const TIMEOUT_MS = 5000;
/** The least time between two requests to the issuer, whatever tokens come. */
const COOLDOWN_MS = 2000;
const KEYS_FRESH_MS = 10 * 60_000;
/** How far the issuer's clock may be ahead. Expiry is checked without it. */
const CLOCK_TOLERANCE_S = 60;

type KeySet = ReturnType<typeof createRemoteJWKSet>;

/** Where a client would look, in the same order. */
function metadataUrls(issuer: string): Set<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  return new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
}

class KeysUnavailable extends Error {}

/** Checks signatures against the issuer's keys. While the issuer is down, the keys last seen stay in use. */
export class Issuer {
  private keys: KeySet | undefined;
  private fetching: Promise<KeySet> | undefined;
  /** When the latest try ended, on the `performance.now()` clock. */
  private fetchedAt = -Infinity;
  private isFetching = false;

  constructor(private readonly settings: OidcSettings) {}

  async verify(jwt: string): Promise<Proof | Denial> {
    try {
      const options = { requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_S };
      const { payload } = await jwtVerify(jwt, this.keyFor, options);
      if (payload.cnf) return new Denial('The token is bound to a key, and so is no bearer token');
      return { claims: payload };
    } catch (error) {
      if (error instanceof KeysUnavailable) return new Denial(error.message, 'unavailable');
      if (error instanceof errors.JWTExpired) return EXPIRED;
      if (error instanceof errors.JWTClaimValidationFailed)
        return new Denial(`The token has no acceptable ${error.claim} claim`);
      return new Denial('The token is not a JWT that the issuer has signed');
    }
  }

  private readonly keyFor: JWTVerifyGetKey = async (header, token) => {
    const keys = await this.currentKeys();
    return keys(header, token).catch(async (error) => {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      return (await this.fetchKeys())(header, token);
    });
  };

  /** What a key proves is remembered for the token's life, so old keys count only once a fetch has failed. */
  private currentKeys(): KeySet | Promise<KeySet> {
    const { keys } = this;
    if (!keys) return this.fetchKeys();
    return performance.now() - this.fetchedAt < KEYS_FRESH_MS ? keys : this.fetchKeys().catch(() => keys);
  }

  /** Within the cooldown, gives the outcome of the latest try. */
  private fetchKeys(): Promise<KeySet> {
    if (this.fetching && (this.isFetching || performance.now() - this.fetchedAt < COOLDOWN_MS))
      return this.fetching;
    this.isFetching = true;
    this.fetching = this.download()
      .catch((error: Error) => {
        const problem = messageOf(error.cause ?? error);
        throw new KeysUnavailable(`Cannot get the keys of ${this.settings.issuer}: ${problem}`);
      })
      .finally(() => {
        this.isFetching = false;
        this.fetchedAt = performance.now();
      });
    return this.fetching;
  }

  private async download(): Promise<KeySet> {
    const { issuer, caFile, jwksUri } = this.settings;
    const network = new Network('oidc', { caFile });
    try {
      const keys = createRemoteJWKSet(new URL(jwksUri ?? (await discoverKeys(issuer, network.fetch))), {
        [customFetch]: network.fetch,
        timeoutDuration: TIMEOUT_MS,
        cacheMaxAge: Infinity,
        cooldownDuration: Infinity,
      });
      await keys.reload();
      this.keys = keys;
      return keys;
    } finally {
      void network.close();
    }
  }
}

async function discoverKeys(issuer: string, fetch: Network['fetch']): Promise<string> {
  for (const url of metadataUrls(issuer)) {
    const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
    const metadata = objectIn(await response.json().catch(() => undefined));
    if (!response.ok || typeof metadata.jwks_uri !== 'string') continue;
    if (metadata.issuer !== issuer)
      throw new Error(`it calls itself ${metadata.issuer}, and "oidc.issuer" must say exactly that`);
    if (isSecureUrl(metadata.jwks_uri)) return metadata.jwks_uri;
    throw new Error('its jwks_uri is not an https:// URL');
  }
  throw new Error('it publishes no metadata with a jwks_uri. Check "oidc.issuer", or set "oidc.jwksUri"');
}
