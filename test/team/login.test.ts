import * as v2 from '@modelcontextprotocol/client';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, test } from 'vitest';
import { fixture, textOf } from '../support/fixture.js';
import { http } from '../support/http.js';
import { initialize } from '../support/http-client.js';
import { authorize } from '../support/oidc.js';
import { SDKS } from '../support/sdk-clients.js';
import { oidcGateway, teamGateway } from './team.js';

const METADATA = '/.well-known/oauth-protected-resource';
const CALLBACK = 'http://localhost:1/callback';

/** What an application gives the SDK, with everything kept in memory. */
function memoryProvider() {
  const kept = {};
  const keep = (key: string) => (value) => void Object.assign(kept, { [key]: value });
  return {
    kept,
    redirectUrl: CALLBACK,
    clientMetadata: { redirect_uris: [CALLBACK], token_endpoint_auth_method: 'none' },
    clientInformation: () => kept.client,
    saveClientInformation: keep('client'),
    tokens: () => kept.tokens,
    saveTokens: keep('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep('discovery'),
    redirectToAuthorization: keep('loginPage'),
  };
}

test.each([
  [SDKS[0], HttpV1, (params) => params.get('code')],
  [SDKS[1], v2.StreamableHTTPClientTransport, (params) => params],
])(
  'the $0.name SDK client logs in through the issuer and calls a tool',
  async (sdk, Transport, outcomeIn) => {
    const server = fixture();
    const rules = [{ claims: { sub: 'grace', scope: 'read' }, servers: ['main'] }];
    const { gateway, issuer } = await oidcGateway({ main: server.config }, { scopes: ['read'], rules });
    const authProvider = memoryProvider();
    const transport = () => new Transport(new URL(gateway.urlOf('main')), { authProvider });

    const first = transport();
    await expect(sdk.connect(first)).rejects.toThrow('Unauthorized');
    const callback = await authorize(authProvider.kept.loginPage.href, { user: 'grace' });
    await first.finishAuth(outcomeIn(new URL(callback).searchParams));
    const { call } = await sdk.connect(transport());

    expect(textOf(await call('echo', { text: 'hello' }))).toBe('hello');
    expect(issuer.counts).toMatchObject({ registrations: 1, authorization_code: 1 });
    const { access_token } = authProvider.kept.tokens;
    expect(JSON.stringify(server.received())).not.toContain(access_token);
  },
);

test('a challenge leads to metadata for the very URL that was called, whether or not it names a server', async () => {
  const { gateway, issuer } = await oidcGateway({ main: fixture().config }, { scopes: ['read', 'write'] });
  for (const path of ['/mcp', '/mcp/main', '/mcp/none', '/sse/main']) {
    const { headers } = await http(gateway.url + path);
    const location = gateway.url + METADATA + path;
    expect(headers['www-authenticate']).toBe(`Bearer resource_metadata="${location}", scope="read write"`);
    expect((await http(location)).messages[0]).toMatchObject({
      resource: gateway.url + path,
      authorization_servers: [issuer.issuer],
      scopes_supported: ['read', 'write'],
    });
  }
  expect((await http(gateway.url + METADATA)).messages[0].resource).toBe(gateway.url);
});

test('with the gateway as the audience, every endpoint asks for that one resource', async () => {
  const { gateway, reloadOidc } = await oidcGateway({ main: fixture().config });
  reloadOidc({ audience: gateway.url });
  expect((await http(`${gateway.url}${METADATA}/mcp/main`)).messages[0].resource).toBe(gateway.url);
});

test('without an issuer there is no metadata', async () => {
  const { gateway } = await teamGateway({ main: fixture().config });
  expect((await http(`${gateway.url}${METADATA}/mcp/main`)).status).toBe(404);
});

test('a login that no rule matches is asked for more only if it lacks a scope', async () => {
  const rules = [{ claims: { scope: 'read', groups: 'staff' }, servers: '*' }];
  const { bearing, jwt } = await oidcGateway({ main: fixture().config }, { scopes: ['read'], rules });
  const refusal = async (claims) => {
    const { status, headers } = await bearing(await jwt(claims))
      .client()
      .post(initialize()).done;
    return [status, headers['www-authenticate']];
  };
  expect(await refusal({ groups: ['staff'] })).toEqual([
    403,
    expect.stringMatching(/^Bearer error="insufficient_scope", resource_metadata=".+", scope="read"$/),
  ]);
  expect(await refusal({ scope: 'read' })).toEqual([403, undefined]);
});

test('a page of an allowed origin can read the challenge, the metadata and its session id', async () => {
  const Origin = 'https://app.test';
  const { gateway, ada } = await oidcGateway({ main: fixture().config }, {}, { allowedOrigins: [Origin] });
  const asked = 'authorization,mcp-param-region';
  const preflight = await http(gateway.urlOf('main'), {
    method: 'OPTIONS',
    headers: { Origin, 'Access-Control-Request-Headers': asked },
  });
  expect([preflight.status, preflight.headers['access-control-allow-headers']]).toEqual([204, asked]);
  for (const { headers } of [
    await http(gateway.urlOf('main'), { headers: { Origin } }),
    await http(gateway.url + METADATA, { headers: { Origin } }),
    await ada.client().post(initialize(), { Origin }).done,
  ]) {
    expect(headers['access-control-allow-origin']).toBe(Origin);
    expect(headers['access-control-expose-headers']).toMatch(/Mcp-Session-Id.*WWW-Authenticate/);
  }
});
