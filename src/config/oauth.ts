import { createPrivateKey } from 'node:crypto';
import { z } from 'zod';
import { isSecureUrl } from '../loopback.js';
import { closedObject, filledText, httpUrl, listOf, oneOf, text, withoutUndefined } from './fields.js';
import { ConfigProblem, check, type KeyPath } from './problem.js';
import type { OAuthSettings } from './types.js';

const PORT = 'must be a port number from 1 to 65535.';

function isSigningKey(pem: string): boolean {
  try {
    return ['rsa', 'ec'].includes(createPrivateKey(pem).asymmetricKeyType ?? '');
  } catch {
    return false;
  }
}

export const oauthScope = text.regex(/^[!#-[\]-~]+$/, 'must be one scope, without spaces or quotes.');

export const oauthSchema = closedObject({
  grant: oneOf('authorization_code', 'client_credentials'),
  clientId: filledText,
  clientSecret: filledText,
  privateKey: text.refine(isSigningKey, 'must be an RSA or EC private key in PEM form, with no passphrase.'),
  clientMetadataUrl: text.regex(/^https:\/\/[^/\s]+\/\S+$/, 'must be an https:// URL with a path.'),
  issuer: httpUrl,
  scopes: listOf(oauthScope),
  callbackPort: z.int(PORT).min(1, PORT).max(65_535, PORT),
  redirectUri: text.refine(isSecureUrl, 'must be an https:// URL, or an http:// URL on localhost.'),
}).partial();

export function parseOAuth(value: unknown, path: KeyPath): OAuthSettings | false | undefined {
  if (value === undefined || value === false) return value;
  const oauth = withoutUndefined(check(oauthSchema, value, path));
  const hasProof = oauth.clientSecret !== undefined || oauth.privateKey !== undefined;
  if (oauth.clientSecret !== undefined && oauth.privateKey !== undefined) {
    throw new ConfigProblem(path, 'takes a "clientSecret" or a "privateKey", not both.');
  }
  if (hasProof && oauth.clientId === undefined) {
    throw new ConfigProblem(path, 'needs the "clientId" that its secret or key belongs to.');
  }
  if (oauth.grant === 'client_credentials' && !hasProof) {
    throw new ConfigProblem(
      [...path, 'grant'],
      'needs a "clientId", and a "clientSecret" or a "privateKey".',
    );
  }
  return oauth;
}
