import { ModernClient } from '../eras/modern-client.js';
import { eraServer } from '../eras/servers.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { HttpClient } from '../support/http-client.js';

export const ERAS = ['legacy', 'modern'];

/** A member of one era, in this process. */
export const member = (name: string, eras: string, options = {}) =>
  eraServer(eras, { name, transport: 'http', settings: { mode: 'shared' }, ...options });

/** A client of `/mcp` in either era. `listen` gives a stream with the list changes and the updates of `uris`. */
export async function merged(era: string, servers: object, moorage = { mergeTimeout: '20s' }) {
  const mcpServers = Object.fromEntries(Object.entries(servers).map(([name, { config }]) => [name, config]));
  const site = await gatewayFor(mcpServers, { moorage });
  const url = `${site.gateway.url}/mcp`;
  const client = era === 'modern' ? new ModernClient(url) : await new HttpClient(url, TOKEN).handshake();

  async function result(method: string, params?: object) {
    const response = await client.request(method, params);
    if (response.error) throw Object.assign(new Error(), response.error);
    return response.result;
  }

  async function listen(...uris: string[]) {
    if (client instanceof ModernClient)
      return client.listen({ toolsListChanged: true, resourceSubscriptions: uris });
    for (const uri of uris) await result('resources/subscribe', { uri });
    return client.listen();
  }

  return {
    ...site,
    url,
    client,
    result,
    listen,
    tools: async (): Promise<string[]> => (await result('tools/list')).tools.map(({ name }) => name),
    read: async (uri: string) => (await result('resources/read', { uri })).contents[0].text,
  };
}
