import { gatewayFor, TOKEN } from '../support/gateway.js';
import { HttpClient, rpc } from '../support/http-client.js';
import { eraServer } from './servers.js';

export const META = 'io.modelcontextprotocol/';
export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';
export const ACCEPT = { action: 'accept', content: { name: 'Ada' } };

/** A modern HTTP client that does nothing by itself: no discovery, no retry. */
export class ModernClient {
  private readonly http: HttpClient;
  private nextId = 1;

  constructor(
    url: string,
    private readonly options: { scope?: string; capabilities?: object; token?: string } = {},
  ) {
    this.http = new HttpClient(url, options.token ?? TOKEN);
  }

  /** Sends the right headers, unless `headers` replaces them. */
  start(method: string, params = {}, headers = {}) {
    const { scope, capabilities = { elicitation: {}, sampling: {} } } = this.options;
    const _meta = {
      [`${META}protocolVersion`]: '2026-07-28',
      [`${META}clientCapabilities`]: capabilities,
      ...params._meta,
    };
    return this.http.post(rpc(this.nextId++, method, { ...params, _meta }), {
      'MCP-Protocol-Version': _meta[`${META}protocolVersion`],
      'Mcp-Method': method,
      'Mcp-Name': params.name ?? params.uri ?? params.taskId,
      'Moorage-Scope': scope,
      ...headers,
    });
  }

  /** Resolves with the whole JSON-RPC response. */
  request(method: string, params?: object, headers?: object) {
    return this.start(method, params, headers).answer();
  }

  /** Resolves with the tool's result, or rejects with the fields of the JSON-RPC error. */
  async call(name: string, args = {}, more = {}) {
    const { result, error } = await this.request('tools/call', { name, arguments: args, ...more });
    if (error) throw Object.assign(new Error(), error);
    return result;
  }

  /** Resolves once the acknowledgment has begun to arrive. */
  listen(notifications: object) {
    return this.start('subscriptions/listen', { notifications }).begun;
  }
}

/** A gateway with one server, `main`, and clients of either era for it. */
export async function gatewayWith(eras: string, options = {}) {
  const server = await eraServer(eras, options);
  const site = await gatewayFor({ main: server.config });
  return { ...site, server, modern: (own?: object) => new ModernClient(site.gateway.urlOf('main'), own) };
}
