import { z } from 'zod';
import { closedObject, filledText, flag, listOf, oneOf, text } from './fields.js';
import { count, duration, HOUR, MIB, MINUTE, positiveDuration, SECOND, size } from './quantities.js';
import { replicasSchema } from './replicas.js';
import { teamShape } from './team-schema.js';
import type { GatewaySettings, Settings } from './types.js';

/** The most that `maxMessageBytes` can be. */
export const MAX_MESSAGE_BYTES = 256 * MIB;

export const DEFAULT_SETTINGS: Settings = {
  mode: 'isolated',
  era: 'auto',
  idleTimeout: 5 * MINUTE,
  detachGrace: 60 * SECOND,
  sessionTimeout: 30 * MINUTE,
  startTimeout: 2 * MINUTE,
  callTimeout: HOUR,
  drainTimeout: 30 * SECOND,
  acquireTimeout: 30 * SECOND,
  maxLifetime: Infinity,
  maxConnections: 64,
  maxConcurrency: Infinity,
  maxQueuedEvents: 1000,
  maxQueuedBytes: 16 * MIB,
  maxMessageBytes: 64 * MIB,
  catalog: true,
  catalogLifetime: 24 * HOUR,
  warm: 0,
  onStateLoss: 'error',
  inheritEnv: false,
  includeTools: undefined,
  excludeTools: [],
};

export const DEFAULT_GATEWAY: GatewaySettings = {
  allowedHosts: [],
  allowedOrigins: [],
  allowBrowserConfig: false,
  maxDormantSessions: 10_000,
  keepAliveInterval: 15 * SECOND,
  mergeTimeout: 5 * SECOND,
};

/** Lets code spell "no limit" as `Infinity`, which is what the resolved settings hold. */
function orUnlimited(limit: z.ZodType<number>): z.ZodType<number> {
  return z
    .preprocess((value) => (value === Infinity ? null : (value ?? Number.NaN)), limit.nullable())
    .transform((value) => value ?? Infinity);
}

export const settingsSchema = closedObject({
  mode: oneOf('isolated', 'per-user', 'shared'),
  era: oneOf('auto', 'legacy', 'modern'),
  idleTimeout: duration,
  detachGrace: duration,
  sessionTimeout: positiveDuration,
  startTimeout: positiveDuration,
  callTimeout: orUnlimited(duration.transform((ms) => ms || Infinity)),
  drainTimeout: duration,
  acquireTimeout: duration,
  maxLifetime: orUnlimited(positiveDuration),
  maxConnections: count(1),
  maxConcurrency: orUnlimited(count(1)),
  maxQueuedEvents: count(1),
  maxQueuedBytes: size,
  // A message must fit in one string, with room for its envelope; V8's limit is about 512 MiB.
  maxMessageBytes: size.refine((bytes) => bytes <= MAX_MESSAGE_BYTES, 'must be at most 256MiB.'),
  catalog: flag,
  catalogLifetime: positiveDuration,
  warm: count(0),
  onStateLoss: oneOf('error', 'continue'),
  inheritEnv: flag,
  includeTools: listOf(filledText),
  excludeTools: listOf(filledText),
} satisfies { [Key in keyof Settings]: z.ZodType<Settings[Key]> }).partial();

export const SETTING_KEYS = Object.keys(settingsSchema.shape);

const host = text.regex(
  /^[^\s/*@]+$/,
  'must be a host name such as "mcp.example.com", with no scheme, path or "*".',
);

const origin = text
  .regex(
    /^[a-z][a-z\d+.-]*:\/\/[^\s/*@?#]+\/?$/i,
    'must be an origin such as "https://app.example.com", with no path or "*".',
  )
  .transform((value) => value.replace(/\/$/, ''));

export const moorageSchema = closedObject({
  defaults: settingsSchema,
  allowedHosts: listOf(host),
  allowedOrigins: listOf(origin),
  allowBrowserConfig: flag,
  maxDormantSessions: count(0),
  replicas: replicasSchema,
  keepAliveInterval: positiveDuration,
  mergeTimeout: positiveDuration,
  metrics: flag,
  traces: flag,
  auditLog: filledText,
  ...teamShape,
}).partial();
