import { fileURLToPath } from 'node:url';

export type Era = 'legacy' | 'modern';

export const MODERN_VERSION = '2026-07-28';
export const META = 'io.modelcontextprotocol/';

/** Short enough that each runs out many times a minute, and that many calls outlast them. */
export const SETTINGS = {
  idleTimeout: 400,
  detachGrace: 1000,
  sessionTimeout: 1500,
  callTimeout: 10_000,
  maxQueuedEvents: 200,
  maxConnections: 4,
};

/** `stubborn` runs behind `sh -c`, ignores EOF and SIGTERM, and has a child that does too. */
export const UPSTREAMS = {
  'stdio-legacy': ['legacy'],
  'stdio-modern': ['modern'],
  stubborn: ['legacy', 'modern'],
  'http-legacy': ['legacy'],
  'http-modern': ['modern'],
  sse: ['legacy'],
} satisfies Record<string, Era[]>;

export type Upstream = keyof typeof UPSTREAMS;

const MODES = ['isolated', 'per-user', 'shared'] as const;

export interface Server {
  readonly name: string;
  readonly upstream: Upstream;
  readonly mode: (typeof MODES)[number];
  readonly eras: readonly Era[];
  readonly isRemote: boolean;
}

/** Every kind of upstream in every mode. */
export const SERVERS: readonly Server[] = (Object.keys(UPSTREAMS) as Upstream[]).flatMap((upstream) =>
  MODES.map((mode) => ({
    name: `${upstream}-${mode}`,
    upstream,
    mode,
    eras: UPSTREAMS[upstream],
    isRemote: upstream === 'sse' || upstream.startsWith('http'),
  })),
);

export const STDIO_SERVER = fileURLToPath(new URL('server/stdio.js', import.meta.url));

export interface Addresses {
  readonly journal: string;
  /** The remote servers' URL for one site. */
  readonly remote: string;
}

/** A server's config entry. A new `revision` makes it a changed one. */
export function entryOf(server: Server, { journal, remote }: Addresses, revision: number): object {
  const { name, upstream, mode, isRemote } = server;
  const settings = {
    mode,
    ...(mode === 'per-user' && { maxConcurrency: 8 }),
    ...(mode !== 'isolated' && { maxLifetime: 5000, maxConnections: 12 }),
  };
  if (isRemote) return { url: `${remote}/${name}`, headers: { 'X-Revision': `${revision}` }, ...settings };
  const program = [process.execPath, STDIO_SERVER, upstream, journal];
  const [command, ...args] =
    upstream === 'stubborn' ? ['sh', '-c', '"$@"; exit $?', 'sh', ...program] : program;
  return { command, args, env: { REVISION: `${revision}` }, ...settings };
}
