import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { unescape as percentDecode } from 'node:querystring';
import { type MoorageError, RPC_CODES } from '../errors.js';
import type { Endpoint } from '../routing/endpoint.js';
import type { Core } from '../session/core.js';
import type { Access } from './access.js';
import { answerCors } from './browser/cors.js';
import { BrowserFront } from './browser/front.js';
import { CALLBACK_PATH } from './browser/logins.js';
import { lazyApp } from './http/lazy-app.js';
import { OldSseFront } from './http/old-sse.js';
import type { OpenResponses } from './http/open-responses.js';
import { refuse } from './http/refusal.js';
import { StreamableFront } from './http/streamable.js';
import type { Operated } from './operator/api.js';
import { pathOf } from './paths.js';
import type { Replicas } from './replicas.js';

const FRONT_PATH = /^\/(mcp|sse)(?:\/([^?]+?))?\/?(?:\?|$)/;
const CONSOLE_PATH = /^\/(?:assets\/[^?]+)?(?:\?|$)/;
const HEALTH_PATH = /^\/healthz\/?(?:\?|$)/;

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
    const url = req.url ?? '';
    const front = FRONT_PATH.exec(url);
    const isBrowserApi = !front && url.startsWith('/api/mcp/');
    // Probes come with whatever Host the orchestrator uses, and learn nothing.
    if (!front && HEALTH_PATH.test(url)) {
      res
        .writeHead(200, { 'Content-Type': 'application/json', 'Cache-Control': 'no-store' })
        .end('{"status":"ok"}');
    } else if (!this.access.checkSource(req, res)) {
      return;
    } else if (!front && req.method === 'GET' && CONSOLE_PATH.test(url)) {
      this.console(req, res);
    } else if (!front && req.method === 'GET' && url.split('?', 1)[0] === CALLBACK_PATH) {
      this.browser.logins.callback(req, res);
    } else if ((isBrowserApi && answerCors(req, res)) || !this.access.checkToken(req, res)) {
      return;
    } else if (isBrowserApi) {
      this.browser.handle({ req, res, principal: undefined });
    } else if (front) {
      const endpoint = this.endpointFor(front[2], req, res);
      if (endpoint)
        (front[1] === 'mcp' ? this.streamable : this.oldSse).handle({
          req,
          res,
          endpoint,
          principal: undefined,
        });
    } else if (url.startsWith('/api/')) {
      this.operator(req, res);
    } else {
      const paths = this.core.servers.all.map(({ name }) => pathOf(name)).join(', ');
      refuse(res, 404, `No such route. The servers are at: ${paths}`);
    }
  }

  private endpointFor(
    segment: string | undefined,
    req: IncomingMessage,
    res: ServerResponse,
  ): Endpoint | undefined {
    const { servers, sessions } = this.core;
    const name = (segment?.includes('%') ? percentDecode(segment) : segment) ?? this.defaultServer;
    if (name === undefined) return servers.merged;
    // A session keeps its server while that drains, although the config may no longer name it.
    const own = sessions.get(req.headers['mcp-session-id'] as string)?.endpoint;
    if (own?.name === name) return own;
    try {
      return servers.get(name);
    } catch (error) {
      const { code, message } = error as MoorageError;
      refuse(res, code === 'UNKNOWN_SERVER' ? 404 : 503, message, { rpcCode: RPC_CODES[code] });
      return undefined;
    }
  }
}
