import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { build } from 'vite';
import { expect, onTestFinished } from 'vitest';
import { fixture } from '../../support/fixture.js';
import { gatewayFor, TOKEN } from '../../support/gateway.js';
import { listenOnLoopback } from '../../support/oidc.js';
import { startProxy } from '../../support/tcp-proxy.js';

/** Short enough to wait for, and long enough for a busy machine to open a stream in. */
export const SHORT_GRACE = 5000;

let bundled: Promise<Map<string, string>> | undefined;

/** The pages' scripts by path. They import the built package by its public names. */
async function bundle() {
  const input = ['plain', 'hook'].map((name) => fileURLToPath(new URL(`page/${name}.js`, import.meta.url)));
  const { output } = await build({
    configFile: false,
    logLevel: 'error',
    define: { 'process.env.NODE_ENV': '"development"' },
    build: {
      write: false,
      minify: false,
      rolldownOptions: { input, output: { entryFileNames: '[name].js' } },
    },
  });
  return new Map(output.map(({ fileName, code }) => [`/${fileName}`, code]));
}

async function servePages() {
  bundled ??= bundle();
  const scripts = await bundled;
  return listenOnLoopback((request, response) => {
    const [path] = request.url.split('?');
    const script = ['/plain', '/hook'].includes(path)
      ? `<script type="module" src="${path}.js"></script>`
      : '';
    if (scripts.has(path))
      response.writeHead(200, { 'content-type': 'text/javascript' }).end(scripts.get(path));
    else
      response.writeHead(200, { 'content-type': 'text/html' }).end(`<!doctype html><main></main>${script}`);
  });
}

async function launch() {
  const server = await chromium.launchServer({
    executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    host: '127.0.0.1',
    // The provider's login form links to a font on the web.
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'],
    ignoreDefaultArgs: ['--disable-back-forward-cache'],
  });
  onTestFinished(() => server.kill());
  const browser = await chromium.connect(server.wsEndpoint());
  return { context: await browser.newContext(), killBrowser: () => server.kill() };
}

/** A gateway, a network that can fail, pages on an origin of their own, and Chromium. */
export async function stage(mcpServers = { main: fixture().config }) {
  const rig = await gatewayFor(mcpServers);
  const [network, origin, { context, killBrowser }] = await Promise.all([
    startProxy(rig.gateway.url),
    servePages(),
    launch(),
  ]);
  const uncaught = [];
  context.on('weberror', (error) => uncaught.push(error.error().message));
  onTestFinished(() => expect(uncaught).toEqual([]));
  async function openTab(name = 'plain') {
    const page = await context.newPage();
    await page.goto(`${origin}/${name}?${new URLSearchParams({ url: network.url, token: TOKEN })}`);
    return page;
  }
  return { ...rig, network, origin, openTab, killBrowser, count: () => rig.living().length };
}

export const connect = (page, ...args) => page.evaluate((args) => window.connect(...args), args);

export const call = (page, tool: string, args = {}, name = 'main') =>
  page.evaluate(([name, tool, args]) => window.links[name].call(tool, args), [name, tool, args]);

/** Polls well across navigations: it is undefined while there is no such transport. */
export const stateOf = (page, name = 'main') =>
  page
    .evaluate((name) => {
      const { error, ...state } = window.links[name].transport.state;
      return { ...state, error: error && { ...error, message: error.message } };
    }, name)
    .catch(() => undefined);

export const seen = (page, what: string, name = 'main') =>
  page.evaluate(([name, what]) => window.links[name][what], [name, what]);

/** Each request of the page to the browser API, by route. */
export function routesAskedBy(page): string[] {
  const routes = [];
  page.on('request', (request) => routes.push(...(/\/api\/mcp\/(\w+)/.exec(request.url())?.slice(1) ?? [])));
  return routes;
}
