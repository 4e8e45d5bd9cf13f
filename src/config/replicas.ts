import type { z } from 'zod';
import { closedObject, text } from './fields.js';
import { check } from './problem.js';
import { positiveDuration, SECOND } from './quantities.js';

const storeUrl = text.refine(
  (value) => /^(redis|valkey)s?:\/\/[^/]/.test(value) && URL.canParse(value),
  'must be a URL such as "redis://HOST:6379", or "rediss://" for TLS.',
);

const address = text.refine(
  (value) => /^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/i.test(value) && URL.canParse(`http://${value}`),
  'must be HOST or HOST:PORT, with an IPv6 address in brackets.',
);

export const replicasSchema = closedObject({
  store: storeUrl,
  address,
  leaseTime: positiveDuration.refine((ms) => ms >= SECOND, 'must be at least 1s.'),
  cluster: text.regex(/^[\w.-]{1,64}$/, 'must be 1 to 64 letters, digits, dots, dashes or underscores.'),
}).partial();

export type ReplicaFields = z.infer<typeof replicasSchema>;

export interface ReplicaSettings {
  /** It may hold a password. */
  readonly store: string;
  readonly address: string | undefined;
  readonly leaseTime: number;
  readonly cluster: string;
}

/** Undefined for a gateway that runs alone. */
export function replicaSettings(fields: ReplicaFields = {}): ReplicaSettings | undefined {
  const variable = (name: string, schema: z.ZodType<string>): string | undefined =>
    process.env[name] ? check(schema, process.env[name], [name]) : undefined;
  const store = variable('MOORAGE_STORE_URL', storeUrl) ?? fields.store;
  if (store === undefined) return undefined;
  return {
    store,
    address: variable('MOORAGE_REPLICA_ADDRESS', address) ?? fields.address,
    leaseTime: fields.leaseTime ?? 5 * SECOND,
    cluster: fields.cluster ?? 'moorage',
  };
}
