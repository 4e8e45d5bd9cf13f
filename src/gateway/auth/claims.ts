import type { OidcRule } from '../../config/team.js';
import { isObject, type JsonObject } from '../../message/json.js';

/** These hold several values in one text, with spaces between them. */
const SCOPE_CLAIMS = ['scope', 'scp'];

function member(object: unknown, key: string): unknown {
  return isObject(object) && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** A name that is no claim itself is a path, as in `realm_access.roles`. */
export function claimAt(claims: JsonObject, name: string): unknown {
  return member(claims, name) ?? name.split('.').reduce(member, claims);
}

export function valuesOf(claims: JsonObject, name: string): readonly unknown[] {
  const value = claimAt(claims, name);
  return typeof value === 'string' && SCOPE_CLAIMS.includes(name) ? value.split(' ') : [value].flat();
}

export function scopesIn(claims: JsonObject): readonly unknown[] {
  return SCOPE_CLAIMS.flatMap((name) => valuesOf(claims, name));
}

export function matches(rule: OidcRule, claims: JsonObject): boolean {
  return Object.entries(rule.claims).every(([name, wanted]) => {
    const values = valuesOf(claims, name);
    return [wanted].flat().some((value) => values.includes(value));
  });
}
