import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import Provider from 'oidc-provider';
import { onTestFinished, vi } from 'vitest';

const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });

/** An HTTP server on a free loopback port, which stops when the test ends. Resolves with its origin. */
export async function listenOnLoopback(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

export interface OidcOptions {
  /** The scopes of every resource. */
  scopes?: string[];
  /** Clients that are registered beforehand, in oidc-provider's form. */
  clients?: object[];
  /** Whether clients may register themselves. Default true. */
  registration?: boolean;
  /** Laid over its metadata. */
  discovery?: object;
}

/**
 * A real authorization server. Access tokens are ES256 JWTs whose audience is the resource asked for.
 * Refresh tokens rotate, and spending one twice revokes its whole grant. Any name and password log in.
 */
export async function startOidc({
  scopes = ['read', 'write'],
  clients = [],
  registration = true,
  discovery = {},
}: OidcOptions = {}) {
  const settings = {
    /** In seconds. */
    accessTokenLifetime: 3600,
    /** Sees each request first, and returns something truthy if it has answered in the provider's place. */
    intercept: undefined as ((request, response) => unknown) | undefined,
  };
  let handle: RequestListener;
  const issuer = await listenOnLoopback((request, response) => {
    if (!settings.intercept?.(request, response)) handle(request, response);
  });

  // It warns that its login form and its storage are not for production.
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  const provider = new Provider(issuer, {
    clients,
    discovery,
    clientDefaults: { id_token_signed_response_alg: 'ES256' },
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['key-for-tests'] },
    scopes: ['openid', 'offline_access', ...scopes],
    rotateRefreshToken: true,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    renderError: (context, out) => {
      context.body = JSON.stringify(out);
    },
    ttl: {
      AccessToken: () => settings.accessTokenLifetime,
      ClientCredentials: () => settings.accessTokenLifetime,
      ...Object.fromEntries(
        ['Grant', 'IdToken', 'Interaction', 'RefreshToken', 'Session'].map((kind) => [kind, 3600]),
      ),
    },
    features: {
      registration: { enabled: registration },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_, audience) => ({
          scope: scopes.join(' '),
          audience,
          accessTokenFormat: 'jwt',
          jwt: { sign: { alg: 'ES256' } },
        }),
      },
    },
  });
  warn.mockRestore();
  handle = provider.callback();

  const counts = {
    registrations: 0,
    authorization_code: 0,
    refresh_token: 0,
    client_credentials: 0,
    refused: 0,
  };
  const refreshTokens = [];
  provider.on('registration_create.success', () => counts.registrations++);
  provider.on('grant.success', (context) => counts[context.oidc.params.grant_type]++);
  provider.on('grant.error', () => counts.refused++);
  provider.on('refresh_token.saved', (token) => refreshTokens.push(token));

  return {
    issuer,
    jwksUri: `${issuer}/jwks`,
    /** Verifies the access tokens. */
    publicKey,
    /** Signs tokens that the provider would not issue. */
    privateKey,
    provider,
    settings,
    /** Registrations, token requests that succeeded by grant type, and those that did not. */
    counts,
    revokeRefreshTokens: () => Promise.all(refreshTokens.map((token) => token.destroy())),
  };
}

export interface Person {
  user?: string;
  declines?: boolean;
}

/** Logs in and consents as a person would. Resolves with the address to which the browser is sent back, unvisited. */
export async function authorize(
  url: string,
  { user = 'user-1', declines = false }: Person = {},
): Promise<string> {
  const { origin } = new URL(url);
  const cookies = new Map<string, string>();
  let next: { url: URL; body?: URLSearchParams } = { url: new URL(url) };
  while (next.url.origin === origin) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const method = next.body ? 'POST' : 'GET';
    const response = await fetch(next.url, { method, headers, body: next.body, redirect: 'manual' });
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    const page = await response.text();
    const location = response.headers.get('location');
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    if (location) next = { url: new URL(location, origin) };
    else if (!prompt) throw new Error(`The authorization server showed: ${page}`);
    else if (declines) next = { url: new URL(`${next.url}/abort`) };
    else next = { url: next.url, body: new URLSearchParams({ prompt, login: user, password: 'any' }) };
  }
  return next.url.href;
}

/** As `authorize`, and then visits the address. Resolves with the last page. */
export async function browse(url: string, person?: Person): Promise<string> {
  return (await fetch(await authorize(url, person))).text();
}
