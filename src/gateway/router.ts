import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { unescape as percentDecode } from 'node:querystring';
import { type MoorageError, RPC_CODES } from '../errors.js';
import type { Endpoint } from '../routing/endpoint.js';
import type { Core } from '../session/core.js';
import type { Access } from './access.js';
import { METADATA_PATH, serveMetadata } from './auth/challenge.js';
import { type Gate, requireRight } from './auth/gate.js';
import { BrowserFront } from './browser/front.js';
import { CALLBACK_PATH } from './browser/logins.js';
import { answerCors } from './http/cors.js';
import { lazyApp } from './http/lazy-app.js';
import { OldSseFront } from './http/old-sse.js';
import type { OpenResponses } from './http/open-responses.js';
import { refuse } from './http/refusal.js';
import { StreamableFront } from './http/streamable.js';
import type { Observation } from './observe/observation.js';
import type { Operated } from './operator/api.js';
import { pathOf, routeOf } from './paths.js';
import type { Replicas } from './replicas.js';
import type { Visitor } from './visit.js';

const FRONT_PATH = /^\/(mcp|sse)(?:\/(.+))?$/;
const CONSOLE_PATH = /^(?:\/assets\/.+)?$/;
const BROWSER_API = '/api/mcp/';

/** Sends each request to its front, once it has passed the checks that its route needs. */
export class Router {
  private readonly streamable: StreamableFront;
  private readonly oldSse: OldSseFront;
  private readonly browser: BrowserFront;
  private readonly core: Core;
  readonly operator: RequestListener;
  private readonly console = lazyApp(async () => (await import('./console.js')).consoleFiles());

  constructor(
    gateway: Operated,
    private readonly access: Access,
    private readonly gate: Gate,
    private readonly observation: Observation,
    responses: OpenResponses,
    private readonly defaultServer: string | undefined,
    private readonly replicas?: Replicas,
  ) {
    const { core } = gateway;
    this.core = core;
    this.streamable = new StreamableFront(core, responses, replicas);
    this.oldSse = new OldSseFront(core, responses, replicas);
    const exposure = { needsToken: gateway.needsToken, isOnLoopback: access.isOnLoopback };
    this.browser = new BrowserFront(core, responses, exposure, replicas);
    this.operator = lazyApp(async () => (await import('./operator/api.js')).operatorApi(gateway));
  }

  handle(req: IncomingMessage, res: ServerResponse): void {
    if (this.replicas?.intercept(req, res)) return;
    const path = routeOf(req);
    const front = FRONT_PATH.exec(path);
    if (!front && this.serveProbe(path, res)) return;
    if (!this.access.checkSource(req, res)) return;
    const isForPages = front || path.startsWith(BROWSER_API) || path.startsWith(METADATA_PATH);
    if (isForPages && answerCors(req, res)) return;
    if (front) this.gate.pass(req, res, path, (visitor) => this.serveFront(front, visitor));
    else if (!this.servePublic(path, req, res))
      this.gate.pass(req, res, '', (visitor) => this.serve(path, visitor));
  }

  /** Probes come with whatever Host the orchestrator uses, and learn nothing. False for any other route. */
  private serveProbe(path: string, res: ServerResponse): boolean {
    if (path !== '/healthz' && path !== '/readyz') return false;
    const isUnready = path === '/readyz' && this.core.servers.isClosed;
    res
      .writeHead(isUnready ? 503 : 200, { 'Content-Type': 'application/json', 'Cache-Control': 'no-store' })
      .end(isUnready ? '{"status":"draining"}' : '{"status":"ok"}');
    return true;
  }

  /** False for a route that needs a token. */
  private servePublic(path: string, req: IncomingMessage, res: ServerResponse): boolean {
    if (req.method !== 'GET') return false;
    const described = path.startsWith(METADATA_PATH) ? path.slice(METADATA_PATH.length) : undefined;
    if (CONSOLE_PATH.test(path)) this.console(req, res);
    else if (path === CALLBACK_PATH) this.browser.logins.callback(req, res);
    else if (described === '' || (described && FRONT_PATH.test(described)))
      serveMetadata(res, this.core.config.gateway, described);
    else return false;
    return true;
  }

  private serve(path: string, visitor: Visitor): void {
    const { req, res, principal } = visitor;
    if (path.startsWith(BROWSER_API)) {
      this.browser.handle(visitor);
    } else if (path === '/metrics') {
      if (requireRight(visitor, 'metrics')) void this.observation.metrics(req, res);
    } else if (path.startsWith('/api/')) {
      if (requireRight(visitor, 'operator')) this.operator(req, res);
    } else {
      const paths = this.core.servers.namesFor(principal).map(pathOf).join(', ');
      refuse(res, 404, `No such route. The servers are at: ${paths}`);
    }
  }

  private serveFront([, transport, segment]: RegExpExecArray, visitor: Visitor): void {
    const { req, res, principal, account } = visitor;
    const endpoint = this.endpointFor(segment, visitor);
    const front = transport === 'mcp' ? this.streamable : this.oldSse;
    if (endpoint) front.handle({ req, res, principal, account, endpoint });
  }

  private endpointFor(segment: string | undefined, { req, res, principal }: Visitor): Endpoint | undefined {
    const { servers, sessions } = this.core;
    const name = (segment?.includes('%') ? percentDecode(segment) : segment) ?? this.defaultServer;
    if (name === undefined) return servers.merged;
    // A session keeps its server while that drains, although the config may no longer name it.
    const session = sessions.get(req.headers['mcp-session-id'] as string);
    const isOwn = session?.principal?.name === principal?.name && principal?.allowsServer(name) !== false;
    if (isOwn && session?.endpoint.name === name) return session.endpoint;
    try {
      return servers.get(name, principal);
    } catch (error) {
      const { code, message } = error as MoorageError;
      refuse(res, code === 'UNKNOWN_SERVER' ? 404 : 503, message, { rpcCode: RPC_CODES[code] });
      return undefined;
    }
  }
}
