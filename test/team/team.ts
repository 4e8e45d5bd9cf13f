import { createHash } from 'node:crypto';
import { SignJWT } from 'jose';
import { apiOf } from '../browser/api.js';
import { ModernClient } from '../eras/modern-client.js';
import { gatewayFor } from '../support/gateway.js';
import { HttpClient } from '../support/http-client.js';
import { startOidc } from '../support/oidc.js';

export const secretOf = (name: string) => `secret-of-${name}`;
export const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/** The config's `tokens`, from each name's rights. */
export const tokens = (rights: Record<string, object>) =>
  Object.fromEntries(
    Object.entries(rights).map(([name, own]) => [name, { sha256: sha256(secretOf(name)), ...own }]),
  );

export const ADA_AND_BOB = tokens({ ada: { servers: '*' }, bob: { servers: '*' } });

/** A gateway with named tokens: by default ada's and bob's, for every server. */
export async function teamGateway(mcpServers, moorage = {}) {
  const site = await gatewayFor(mcpServers, {
    catalogFolder: false,
    moorage: { tokens: ADA_AND_BOB, ...moorage },
  });
  const { gateway } = site;
  /** Clients of each kind that send this token. */
  const bearing = (token: string) => ({
    client: (path = '/mcp/main') => new HttpClient(gateway.url + path, token),
    connect: (path = '/mcp/main') => new HttpClient(gateway.url + path, token).handshake(),
    modern: (path = '/mcp/main', options = {}) => new ModernClient(gateway.url + path, { ...options, token }),
    page: apiOf(gateway, token),
  });
  return {
    ...site,
    bearing,
    ada: bearing(secretOf('ada')),
    bob: bearing(secretOf('bob')),
    /** Lays `changes` over the settings that it began with. */
    reload: (changes: object) =>
      gateway.reload({ mcpServers, moorage: { tokens: ADA_AND_BOB, ...moorage, ...changes } }),
  };
}

/** The same behind a real issuer. By default, everyone whom that knows may use every server. */
export async function oidcGateway(mcpServers, settings = {}, moorage = {}) {
  const [site, issuer] = await Promise.all([teamGateway(mcpServers, moorage), startOidc()]);
  const { url } = site.gateway;
  const oidc = { issuer: issuer.issuer, rules: [{ claims: {}, servers: '*' }], ...settings };
  const reloadOidc = (changes = {}) => site.reload({ publicUrl: url, oidc: { ...oidc, ...changes } });
  reloadOidc();
  const jwt = (claims = {}, key = issuer.privateKey, header = {}) =>
    new SignJWT({ iss: issuer.issuer, aud: url, sub: 'user-1', exp: inSeconds(3600), ...claims })
      .setProtectedHeader({ alg: 'ES256', ...header })
      .sign(key);
  return { ...site, issuer, jwt, reloadOidc };
}

export const inSeconds = (seconds: number) => Math.ceil(Date.now() / 1000) + seconds;

export const toolNames = async (client): Promise<string[]> =>
  (await client.request('tools/list')).result.tools.map(({ name }) => name);
