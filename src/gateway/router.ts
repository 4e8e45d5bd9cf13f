import type { IncomingMessage, ServerResponse } from 'node:http';
import { unescape as percentDecode } from 'node:querystring';
import { type MoorageError, RPC_CODES } from '../errors.js';
import type { Server } from '../routing/server.js';
import type { Core } from '../session/core.js';
import type { Access } from './access.js';
import { refuse } from './http/refusal.js';
import type { StreamableFront } from './http/streamable.js';

const MCP_PATH = /^\/mcp(?:\/([^?]+?))?\/?(?:\?|$)/;
const HEALTH_PATH = /^\/healthz\/?(?:\?|$)/;

export function pathOf(server: string): string {
  return `/mcp/${encodeURIComponent(server)}`;
}

/** Sends each request to its front, once it has passed the checks that its route needs. */
export class Router {
  constructor(
    private readonly core: Core,
    private readonly access: Access,
    private readonly streamable: StreamableFront,
  ) {}

  handle(req: IncomingMessage, res: ServerResponse): void {
    const url = req.url ?? '';
    const mcp = MCP_PATH.exec(url);
    // Probes come with whatever Host the orchestrator uses, and learn nothing.
    if (!mcp && HEALTH_PATH.test(url)) {
      res
        .writeHead(200, { 'Content-Type': 'application/json', 'Cache-Control': 'no-store' })
        .end('{"status":"ok"}');
    } else if (!this.access.checkSource(req, res) || !this.access.checkToken(req, res)) {
      return;
    } else if (mcp) {
      const server = this.serverFor(mcp[1], req, res);
      if (server) this.streamable.handle(req, res, server);
    } else {
      refuse(res, 404, `No such route. The servers are at: ${this.paths()}`);
    }
  }

  private serverFor(
    segment: string | undefined,
    req: IncomingMessage,
    res: ServerResponse,
  ): Server | undefined {
    const { servers, sessions } = this.core;
    const name = segment?.includes('%') ? percentDecode(segment) : segment;
    // A session keeps its server while that drains, although the config may no longer name it.
    const own = sessions.get(req.headers['mcp-session-id'] as string)?.server;
    if (own && (name === undefined || name === own.name)) return own;
    try {
      if (name !== undefined) return servers.get(name);
      const [only, ...others] = servers.all;
      if (only && others.length === 0) return only;
      refuse(res, 404, `Name a server in the URL: ${this.paths()}`, { rpcCode: RPC_CODES.UNKNOWN_SERVER });
    } catch (error) {
      const { code, message } = error as MoorageError;
      refuse(res, code === 'UNKNOWN_SERVER' ? 404 : 503, message, { rpcCode: RPC_CODES[code] });
    }
    return undefined;
  }

  private paths(): string {
    return this.core.servers.all.map(({ name }) => pathOf(name)).join(', ');
  }
}
