// Names on the merged endpoint. Each follows from the server's name and its own alone, so none ever changes.
import { hash } from 'node:crypto';

const SEPARATOR = '__';
/** What the strictest model APIs allow. */
const MAX_NAME_LENGTH = 64;
const MAX_PREFIX_LENGTH = 32;
const DIGEST_LENGTH = 8;

/** Without `__` inside or `_` at its end, so that a name splits in one way only. */
const PLAIN_PREFIX = /^[A-Za-z\d-]+(?:_[A-Za-z\d-]+)*$/;
const SHORTENED = new RegExp(`-[\\da-f]{${DIGEST_LENGTH}}$`);
const ALIAS = /^moorage:\/\/([^/]+)\/(.+)$/s;

function shorten(text: string, original: string, length: number): string {
  const digest = hash('sha256', original).slice(0, DIGEST_LENGTH);
  return `${text.slice(0, length - DIGEST_LENGTH - 1)}-${digest}`;
}

export function prefixOf(server: string): string {
  if (PLAIN_PREFIX.test(server) && server.length <= MAX_PREFIX_LENGTH) return server;
  return shorten(server.replace(/[^A-Za-z\d]+/g, '-'), server, MAX_PREFIX_LENGTH);
}

export function mergedName(prefix: string, name: string): string {
  const whole = prefix + SEPARATOR + name;
  return whole.length <= MAX_NAME_LENGTH ? whole : shorten(whole, name, MAX_NAME_LENGTH);
}

export function splitName(merged: unknown): { prefix: string; name: string } | undefined {
  const at = typeof merged === 'string' ? merged.indexOf(SEPARATOR) : -1;
  if (typeof merged !== 'string' || at < 0) return undefined;
  return { prefix: merged.slice(0, at), name: merged.slice(at + SEPARATOR.length) };
}

/** Such a name leads back to its own only through the server's list. */
export function mayBeShortened(merged: string): boolean {
  return merged.length === MAX_NAME_LENGTH && SHORTENED.test(merged);
}

/** Stands for a URI or a template that an earlier server lists too. */
export function aliasOf(prefix: string, uri: string): string {
  return `moorage://${prefix}/${uri}`;
}

export function splitAlias(alias: string): { prefix: string; uri: string } | undefined {
  const [, prefix, uri] = ALIAS.exec(alias) ?? [];
  return prefix && uri ? { prefix, uri } : undefined;
}
