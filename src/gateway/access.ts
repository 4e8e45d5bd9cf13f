import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { isIP } from 'node:net';
import type { GatewaySettings } from '../config/types.js';
import { isLoopback } from '../loopback.js';
import { refuse } from './http/refusal.js';

const BEARER = /^Bearer +/i;

/** Who may talk to the gateway. Each check refuses the request itself when it returns false. */
export class Access {
  private readonly token: Buffer | undefined;
  /** Nearly every request carries the same Host, so the last good one is not parsed again. */
  private approved: { host: string; under: GatewaySettings } | undefined;

  constructor(
    private readonly boundHost: string,
    token: string | undefined,
    private readonly settings: () => GatewaySettings,
  ) {
    this.token = token === undefined ? undefined : Buffer.from(token);
  }

  get isOnLoopback(): boolean {
    return isLoopback(this.boundHost);
  }

  /** Keeps out web pages of other sites, also one whose name has been pointed at this machine. */
  checkSource(req: IncomingMessage, res: ServerResponse): boolean {
    const { host = '', origin } = req.headers;
    if (!this.allowsHost(host)) {
      refuse(
        res,
        403,
        'This Host is not allowed. To serve under that name, add it to "moorage.allowedHosts"',
      );
      return false;
    }
    if (origin !== undefined && !this.allowsOrigin(origin, host)) {
      refuse(res, 403, 'This Origin is not allowed. To let that page in, add it to "moorage.allowedOrigins"');
      return false;
    }
    return true;
  }

  checkToken(req: IncomingMessage, res: ServerResponse): boolean {
    if (!this.token) return true;
    const { headers, url } = req;
    const own = headers['x-mcp-remote-auth'] as string | undefined;
    const authorization = (own !== undefined && url?.startsWith('/api/') ? own : headers.authorization) ?? '';
    const scheme = BEARER.exec(authorization);
    const given = scheme && Buffer.from(authorization.slice(scheme[0].length));
    if (given?.length === this.token.length && timingSafeEqual(given, this.token)) return true;
    const problem = given ? 'The token is wrong' : 'A token is needed';
    refuse(res, 401, `${problem}. Send "Authorization: Bearer TOKEN"; "moorage token" prints it`, {
      headers: { 'WWW-Authenticate': given ? 'Bearer error="invalid_token"' : 'Bearer' },
    });
    return false;
  }

  private allowsHost(host: string): boolean {
    const settings = this.settings();
    if (this.approved?.host === host && this.approved.under === settings) return true;
    const name = /^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/.exec(host.toLowerCase())?.[1];
    if (name === undefined) return false;
    // Only a name can be rebound, so off loopback any address will do.
    const isAddress = name.startsWith('[') || isIP(name) !== 0;
    const allowed =
      isLoopback(name) ||
      (isAddress && !isLoopback(this.boundHost)) ||
      [this.boundHost, ...settings.allowedHosts].some((entry) =>
        [name, host.toLowerCase()].includes(entry.toLowerCase()),
      );
    if (allowed) this.approved = { host, under: settings };
    return allowed;
  }

  private allowsOrigin(origin: string, host: string): boolean {
    if (this.settings().allowedOrigins.some((entry) => entry.toLowerCase() === origin.toLowerCase()))
      return true;
    const url = URL.parse(origin);
    return url !== null && /^https?:$/.test(url.protocol) && (url.host === host || isLoopback(url.hostname));
  }
}
