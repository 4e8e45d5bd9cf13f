import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { MoorageError } from '../../errors.js';
import type { Server } from '../../routing/server.js';
import type { Core } from '../../session/core.js';
import { VERSION } from '../../version.js';
import type { CallView, Feed, Refusal, Status } from './contract.js';
import { Inspector } from './inspector.js';
import type { Journal } from './journal.js';
import { matcher, type Query, readQuery } from './query.js';
import { Traffic } from './traffic.js';

/** What the operator API needs of the gateway around it. */
export interface Operated {
  readonly core: Core;
  readonly journal: Journal;
  readonly needsToken: boolean;
  readonly startedAt: number;
  /** Its origin, once it listens. */
  url(): string;
  configProblem(): string | undefined;
  /** Reads the config files again. Throws if one is broken, or there is none. */
  reload(): void;
  stop(drainTimeout: number | undefined): void;
}

const STATUSES = { UNKNOWN_SERVER: 404, INVALID_ARGUMENT: 400, CLOSED: 503 } as const;

const SERVER_ACTIONS: Record<string, (server: Server) => void> = {
  restart: (server) => server.restart(),
  kill: ({ pool }) => {
    for (const connection of [...pool.connections]) connection.close('killed');
  },
  pause: ({ pool }) => pool.pause(),
  resume: ({ pool }) => pool.resume(),
};

function missing(message: string): never {
  throw new HTTPException(404, { message });
}

function queryOf(c: Context): Query {
  return readQuery(c.req.query());
}

function done(c: Context): Response {
  return c.body(null, 204);
}

function refusal(error: Error, c: Context): Response {
  const body: Refusal = { error: { message: error.message } };
  if (error instanceof HTTPException) return c.json(body, error.status);
  return c.json(
    body,
    error instanceof MoorageError ? (STATUSES[error.code as keyof typeof STATUSES] ?? 409) : 500,
  );
}

/** The routes under `/api`. The caller has checked that an operator is asking. */
export function operatorApi(gateway: Operated): Hono {
  const { core, journal, needsToken, startedAt } = gateway;
  const inspector = new Inspector(core, journal);
  const traffic = new Traffic(core.servers.events);
  const api = new Hono().basePath('/api');
  api.onError(refusal).notFound((c) => refusal(new HTTPException(404, { message: 'No such route' }), c));
  api.use((c, next) => {
    c.header('Cache-Control', 'no-store');
    c.header('X-Content-Type-Options', 'nosniff');
    return next();
  });

  api.get('/status', async (c) => {
    const servers = await inspector.servers();
    return c.json({
      now: Date.now(),
      version: VERSION,
      pid: process.pid,
      url: gateway.url(),
      configProblem: gateway.configProblem(),
      startedAt,
      isDraining: core.servers.isClosed,
      needsToken,
      isCapturing: traffic.isCapturing,
      memoryBytes: process.memoryUsage.rss(),
      sessions: core.sessions.counts,
      servers,
    } satisfies Status);
  });
  api.get('/connections', async (c) => c.json(await inspector.connections(queryOf(c))));
  api.get('/sessions', (c) => c.json(inspector.sessions(queryOf(c))));
  api.get('/logs', (c) => {
    const query = queryOf(c);
    const matches = matcher(query);
    return c.json(
      journal.logs.read(query.after, query.limit, ({ server, line }) => matches(server, () => [line])),
    );
  });
  api.get('/series', (c) => {
    traffic.watch();
    return c.json(traffic.series.samples(queryOf(c).server));
  });
  api.get('/calls', (c) => {
    const query = queryOf(c);
    const matches = matcher(query);
    traffic.watch();
    const feed = traffic
      .callsFor(query.outcome)
      .read(
        query.after,
        query.limit,
        ({ server, outcome, client, principal, method, name, code }) =>
          (query.outcome ?? outcome) === outcome &&
          matches(server, () => [client, principal, method, name, code]),
      );
    const items = feed.items.map((call) => ({
      ...call,
      hasPayloads: traffic.payloadsOf(call.seq) !== undefined,
    }));
    return c.json({ ...feed, items } satisfies Feed<CallView>);
  });
  api.get('/calls/:seq', (c) =>
    c.json(
      traffic.payloadsOf(Number(c.req.param('seq'))) ?? missing('The payloads of this call were not kept'),
    ),
  );
  api.on(['PUT', 'DELETE'], '/capture', (c) => {
    traffic.capture(c.req.method === 'PUT');
    return done(c);
  });

  for (const [verb, act] of Object.entries(SERVER_ACTIONS)) {
    api.post(`/servers/:name/${verb}`, (c) => {
      const name = c.req.param('name') as string;
      const named = core.servers.running.filter((server) => server.name === name);
      for (const server of named.length > 0 ? named : [core.servers.get(name)]) act(server);
      return done(c);
    });
  }
  api.delete('/connections/:id', (c) => {
    const connection = core.servers.connection(Number(c.req.param('id')));
    (connection ?? missing('There is no open connection with this id')).close('killed');
    return done(c);
  });
  api.delete('/sessions/:label', (c) => {
    const session = [...core.sessions].find(({ label }) => label === c.req.param('label'));
    (session ?? missing('There is no session with this label')).end('operator');
    return done(c);
  });
  api.post('/reload', (c) => {
    gateway.reload();
    return done(c);
  });
  api.post('/stop', (c) => {
    gateway.stop(c.req.query('now') === undefined ? undefined : 0);
    return done(c);
  });
  return api;
}
