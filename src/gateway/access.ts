import type { IncomingMessage, ServerResponse } from 'node:http';
import { isIP } from 'node:net';
import type { GatewaySettings } from '../config/types.js';
import { isLoopback } from '../loopback.js';
import { refuse } from './http/refusal.js';

/** Under which names, and from which pages, the gateway may be called. */
export class Access {
  /** Nearly every request carries the same Host, so the last good one is not parsed again. */
  private approved: { host: string; under: GatewaySettings } | undefined;

  constructor(
    private readonly boundHost: string,
    private readonly settings: () => GatewaySettings,
  ) {}

  get isOnLoopback(): boolean {
    return isLoopback(this.boundHost);
  }

  /** Keeps out web pages of other sites, also one whose name has been pointed at this machine. False if it has refused. */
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

  private allowsHost(host: string): boolean {
    const settings = this.settings();
    if (this.approved?.host === host && this.approved.under === settings) return true;
    const name = /^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/.exec(host.toLowerCase())?.[1];
    if (name === undefined) return false;
    // Only a name can be rebound, so off loopback any address will do.
    const isAddress = name.startsWith('[') || isIP(name) !== 0;
    const allowed =
      isLoopback(name) ||
      name === URL.parse(settings.publicUrl ?? '')?.hostname ||
      (isAddress && !isLoopback(this.boundHost)) ||
      [this.boundHost, ...settings.allowedHosts].some((entry) =>
        [name, host.toLowerCase()].includes(entry.toLowerCase()),
      );
    if (allowed) this.approved = { host, under: settings };
    return allowed;
  }

  private allowsOrigin(origin: string, host: string): boolean {
    const { allowedOrigins, publicUrl } = this.settings();
    if (origin === publicUrl || allowedOrigins.some((entry) => entry.toLowerCase() === origin.toLowerCase()))
      return true;
    const url = URL.parse(origin);
    return url !== null && /^https?:$/.test(url.protocol) && (url.host === host || isLoopback(url.hostname));
  }
}
