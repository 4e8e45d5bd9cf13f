import type { OidcSettings, PrincipalLimits, TeamSettings } from '../../config/team.js';
import type { JsonObject } from '../../message/json.js';
import { principalLimits } from '../limits/defaults.js';
import { claimAt, matches, scopesIn, valuesOf } from './claims.js';
import { Rights } from './rights.js';

/** A name becomes part of keys and log lines. */
const SUBJECT = /^\P{C}{1,255}$/u;
const MAX_SHARED_RIGHTS = 10_000;

/** What a client has shown that it has: a named token, or a JWT with a good signature. */
export type Proof = { readonly sha256: string } | { readonly claims: JsonObject };

/** What a proof is worth under one config. */
export interface Standing {
  /** `token:NAME` or `ISSUER#SUBJECT`. An issuer is a URL without a fragment, so no two can be equal. */
  readonly name: string;
  readonly rights: Rights;
  /** Milliseconds since 1970. */
  readonly expiresAt: number;
  /** The only endpoints that the token was issued for, if it is not for the whole gateway. */
  readonly paths?: readonly string[] | undefined;
}

/** Why a token gets nothing. The reason goes to the client, and holds no text of the token's. */
export class Denial {
  constructor(
    readonly reason: string,
    readonly kind: 'invalid' | 'no-rights' | 'too-few-scopes' | 'unavailable' = 'invalid',
  ) {}
}

export const WRONG_TOKEN = new Denial('The token is wrong');
export const EXPIRED = new Denial('The token has expired');
export const WRONG_AUDIENCE = new Denial('The token was issued for another audience');
const NO_RIGHTS = new Denial('This login has no rights here. Ask the operator of this gateway', 'no-rights');
const TOO_FEW_SCOPES = new Denial('The token lacks a scope that this gateway asks for', 'too-few-scopes');

/** Who gets what, under one config. */
export class Policy {
  private readonly byHash = new Map<string, Standing>();
  private readonly limits: PrincipalLimits;
  /** By the rules matched, so that people with the same rights share one copy. */
  private readonly rights = new Map<string, Rights>();

  constructor(readonly settings: TeamSettings) {
    this.limits = principalLimits(settings);
    for (const [name, token] of Object.entries(settings.tokens ?? {})) {
      const expiresAt = token.expires === undefined ? Infinity : Date.parse(token.expires);
      const standing = { name: `token:${name}`, rights: new Rights([token], this.limits), expiresAt };
      for (const sha256 of [token.sha256].flat()) this.byHash.set(sha256, standing);
    }
  }

  /** Leaves the time to the caller. */
  judge(proof: Proof): Standing | Denial {
    if ('sha256' in proof) return this.byHash.get(proof.sha256) ?? WRONG_TOKEN;
    const { claims } = proof;
    const { oidc } = this.settings;
    if (!oidc || claims.iss !== oidc.issuer) return new Denial('The token is from another issuer');
    const paths = this.pathsIn(claims, oidc);
    if (paths?.length === 0) return WRONG_AUDIENCE;
    const { subjectClaim = 'sub' } = oidc;
    const subject = claimAt(claims, subjectClaim);
    if (typeof subject !== 'string' || !SUBJECT.test(subject))
      return new Denial(
        `The token has no ${subjectClaim} claim that is text of 1 to 255 printable characters`,
      );
    const rights = oidc.blocked?.includes(subject) ? NO_RIGHTS : this.rightsFor(claims, oidc);
    if (rights instanceof Denial) return rights;
    return { name: `${oidc.issuer}#${subject}`, rights, expiresAt: (claims.exp as number) * 1000, paths };
  }

  private pathsIn(claims: JsonObject, { audience }: OidcSettings): string[] | undefined {
    const audiences = valuesOf(claims, 'aud').filter((each) => typeof each === 'string');
    if (audience !== undefined) return audiences.includes(audience) ? undefined : [];
    const root = `${this.settings.publicUrl}/`;
    const paths = audiences
      .filter((url) => `${url}/`.startsWith(root))
      .map((url) => url.slice(root.length - 1).replace(/\/$/, ''));
    return paths.includes('') ? undefined : paths;
  }

  private rightsFor(claims: JsonObject, { rules, scopes = [] }: OidcSettings): Rights | Denial {
    const matched = rules.filter((rule) => matches(rule, claims));
    if (matched.length === 0) {
      const held = scopesIn(claims);
      return scopes.every((scope) => held.includes(scope)) ? NO_RIGHTS : TOO_FEW_SCOPES;
    }
    const key = matched.map((rule) => rules.indexOf(rule)).join();
    const rights = this.rights.get(key) ?? new Rights(matched, this.limits);
    if (this.rights.size < MAX_SHARED_RIGHTS) this.rights.set(key, rights);
    return rights;
  }
}
