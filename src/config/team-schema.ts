import { z } from 'zod';
import { isSecureUrl } from '../loopback.js';
import { closedObject, filledText, flag, listOf, mapOf, text, withoutUndefined } from './fields.js';
import { oauthScope } from './oauth.js';
import { ConfigProblem } from './problem.js';
import { count, size } from './quantities.js';
import type { TeamSettings } from './team.js';

const TOKEN_NAME = /^[A-Za-z\d][\w.@-]{0,63}$/;
const TOKEN_NAME_RULE = 'a letter or digit, then up to 63 letters, digits or any of _ . @ -';

const SECURE_URL = 'must be an https:// URL, or an http:// URL on localhost.';
const HASH = 'must be the 64 hex digits that "moorage token new" prints, not the token itself.';

const limits = {
  maxSessions: count(1),
  maxCalls: count(1),
  maxWaitingCalls: count(1),
  maxRequestsPerSecond: count(1),
  maxBufferedBytes: size,
};
const totalLimits = closedObject(limits).partial().transform(withoutUndefined);
const principalLimits = closedObject({ ...limits, maxConnections: count(1) })
  .partial()
  .transform(withoutUndefined);

const name = filledText.refine(
  (value) => value !== '*',
  'must be a name. For all, write "*" without a list.',
);
const all = z.literal('*');

const grant = {
  servers: z
    .union(
      [all, listOf(name), z.record(name, z.union([all, listOf(name)]))],
      'must be "*", a list of servers, or servers with their tools, as in { "files": ["read"], "search": "*" }.',
    )
    .optional(),
  operator: flag.optional(),
  metrics: flag.optional(),
  limits: principalLimits.optional(),
};

const hash = z.string(HASH).regex(/^[\da-f]{64}$/, HASH);

const token = closedObject({
  sha256: z.union([hash, z.array(hash).min(1, HASH)], HASH),
  expires: z
    .union(
      [z.iso.date(), z.iso.datetime({ offset: true })],
      'must be a date such as "2030-01-31", or a time such as "2030-01-31T12:00:00Z".',
    )
    .optional(),
  ...grant,
});

const claimValue = z.union([z.string(), z.number(), z.boolean()]);

const rule = closedObject({
  claims: z.record(
    z.string(),
    z.union([claimValue, z.array(claimValue)], 'must be a value, or a list of values of which any will do.'),
    'must be an object such as { "groups": "staff" }, or {} for everyone whom the issuer knows.',
  ),
  ...grant,
});

const RULES = 'must be a list of rules, such as [{ "claims": { "groups": "staff" }, "servers": "*" }].';

const oidc = closedObject({
  issuer: text.refine((value) => isSecureUrl(value) && !/[\s?#@]/.test(value), SECURE_URL),
  rules: z.array(rule, RULES),
  audience: filledText.optional(),
  scopes: listOf(oauthScope).optional(),
  subjectClaim: filledText.optional(),
  blocked: listOf(filledText).optional(),
  jwksUri: text.refine(isSecureUrl, SECURE_URL).optional(),
  caFile: filledText.optional(),
});

export const teamShape = {
  publicUrl: text
    .refine(
      (value) => /^https?:\/\/[^\s/*@?#"\\]+\/?$/i.test(value) && URL.canParse(value),
      'must be an origin such as "https://mcp.example.com", with no path.',
    )
    .transform((value) => new URL(value).origin),
  tokens: mapOf(token),
  oidc,
  tls: closedObject({ certFile: filledText, keyFile: filledText }),
  limits: closedObject({ total: totalLimits, perPrincipal: principalLimits }).partial(),
};

/** Throws on what no single key shows. */
export function checkTeam({ publicUrl, tokens = {}, oidc }: TeamSettings): void {
  if (oidc && !isSecureUrl(publicUrl ?? '')) {
    throw new ConfigProblem(
      ['moorage', 'oidc'],
      'needs "moorage.publicUrl": the https:// origin at which clients reach the gateway.',
    );
  }
  const owners = new Map<string, string>();
  for (const [tokenName, { sha256 }] of Object.entries(tokens)) {
    const path = ['moorage', 'tokens', tokenName];
    if (!TOKEN_NAME.test(tokenName)) throw new ConfigProblem(path, `needs a name of ${TOKEN_NAME_RULE}`);
    for (const each of [sha256].flat()) {
      if (owners.has(each)) throw new ConfigProblem(path, `repeats a hash of "${owners.get(each)}".`);
      owners.set(each, tokenName);
    }
  }
}
