import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fixture, jsonOf, scratch } from '../support/fixture.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { SDKS } from '../support/sdk-clients.js';

export const SERVER = fileURLToPath(new URL('server.js', import.meta.url));
export const TOOLS_CHANGED = 'notifications/tools/list_changed';

/** A server whose `state` can change without its config changing, and a catalog folder that outlives gateways. */
export function site(state = {}, settings = {}) {
  const folder = scratch();
  const STATE = join(folder, 'state.json');
  const catalogFolder = join(folder, 'catalog');
  const become = (next) => writeFileSync(STATE, JSON.stringify(next));
  const server = fixture({ args: [SERVER], ...settings, env: { STATE, ...settings.env } });
  become(state);

  async function start(more = {}, options = {}) {
    const config = { ...server.config, ...more };
    const running = await gatewayFor({ main: config }, { catalogFolder, ...options });
    return { ...running, editor: (own?) => editor(running.gateway.urlOf('main'), own) };
  }

  /** Fills the catalog by way of a gateway that then stops. */
  async function fill(own?) {
    const first = await start();
    const client = await first.editor(own);
    await client.tools();
    await client.client.close();
    await first.gateway.close();
  }

  const files = () => readdirSync(catalogFolder).map((name) => join(catalogFolder, name));
  return { server, catalogFolder, become, start, fill, files };
}

/** The official client, with its stream open. With `root`, it offers one root of that name. */
export async function editor(
  url: string,
  { root, capabilities = root ? { roots: {} } : {}, sdk = SDKS[0] } = {},
) {
  let opened: () => void;
  const listening = new Promise((resolve) => {
    opened = resolve;
  });
  const watchingFetch = async (target, init) => {
    const response = await fetch(target, init);
    if (init.method === 'GET') opened();
    return response;
  };
  const answers = { 'roots/list': () => ({ roots: [{ uri: `file:///${root}`, name: root }] }) };
  const client = await sdk.connect(sdk.http(url, TOKEN, { fetch: watchingFetch }), { capabilities, answers });
  await listening;
  return {
    ...client,
    async tools() {
      const names = [];
      let cursor: string | undefined;
      do {
        const page = await client.request('tools/list', { cursor });
        names.push(...page.tools.map(({ name }) => name));
        cursor = page.nextCursor;
      } while (cursor);
      return names;
    },
    look: async (args?) => jsonOf(await client.call('look', args)),
    changes: () => client.heard(TOOLS_CHANGED).length,
  };
}

export const many = (count: number, make) => Promise.all(Array.from({ length: count }, () => make()));
