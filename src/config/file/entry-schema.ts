import { z } from 'zod';
import { filledText, flag, listOf, mapOf, text } from '../fields.js';
import { MAX_DURATION, positiveDuration, SECOND } from '../quantities.js';

/** People leave the quotes off ports and switches. A number too long to have survived parsing is refused. */
const scalar = z
  .preprocess((value) => {
    const isExact = typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
    return isExact || typeof value === 'boolean' || typeof value === 'bigint' ? String(value) : value;
  }, text)
  .meta({ type: ['string', 'number', 'boolean'] });

const TRANSPORTS = new Map<string, 'stdio' | 'http' | 'sse' | 'detect' | 'unsupported'>([
  ['stdio', 'stdio'],
  ['local', 'stdio'],
  ['http', 'http'],
  ['streamablehttp', 'http'],
  ['streamable', 'http'],
  ['sse', 'sse'],
  ['remote', 'detect'],
  ['url', 'detect'],
  ['ws', 'unsupported'],
  ['websocket', 'unsupported'],
  ['sdk', 'unsupported'],
]);

const transport = z
  .unknown()
  .transform((value) =>
    TRANSPORTS.get(typeof value === 'string' ? value.toLowerCase().replace(/[ _-]/g, '') : ''),
  )
  .refine((value) => value !== undefined, 'must be "stdio", "http" or "sse".');

const amount = z.number('must be a number, without quotes.').min(0, 'must not be negative.');

/** Other clients have no cap, and people write a huge number to mean "never". */
export function capped(ms: number): number {
  return Math.min(Math.round(ms), MAX_DURATION);
}

const seconds = amount.transform((value) => capped(value * SECOND));

/** Codex's `env_vars` holds names, or tables with a name. */
const variableName = z
  .preprocess((value) => (value as { name?: unknown } | null)?.name ?? value, filledText)
  .meta({ type: ['string', 'object'] });

/** Every key that Moorage reads from any client's entry, apart from its own settings. */
export const entrySchema = z
  .object({
    type: transport,
    transport: transport,
    transportType: transport,
    disabled: flag,
    enabled: flag,

    command: filledText,
    args: listOf(scalar),
    env: mapOf(scalar.nullable()),
    envFile: filledText,
    env_vars: listOf(variableName),
    cwd: text,

    url: text,
    serverUrl: text,
    httpUrl: text,
    headers: mapOf(scalar),
    http_headers: mapOf(scalar),
    env_http_headers: mapOf(filledText),
    bearer_token_env_var: filledText,

    timeout: amount,
    tool_timeout_sec: seconds,
    startup_timeout_sec: seconds.pipe(positiveDuration as z.ZodType<number, number>),
    startup_timeout_ms: amount.transform(capped).pipe(positiveDuration as z.ZodType<number, number>),
    enabled_tools: listOf(filledText),
    disabled_tools: listOf(filledText),
    disabledTools: listOf(filledText),
  })
  .partial();

export type Entry = z.output<typeof entrySchema>;
