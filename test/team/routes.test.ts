import { expect, onTestFinished, test } from 'vitest';
import { operatorApi } from '../../src/gateway/operator/api.js';
import { fixture } from '../support/fixture.js';
import { http } from '../support/http.js';
import { initialize, rpc, toolCall } from '../support/http-client.js';
import { inSeconds, oidcGateway, secretOf, teamGateway, tokens } from './team.js';

const MODERN = {
  _meta: {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  },
};

/** Read from the API itself, so that a new route cannot be left out. */
function operatorRoutes() {
  const { routes } = operatorApi({ core: { servers: { events: {} } } });
  return routes
    .filter(({ method }) => method !== 'ALL')
    .map(({ method, path }) => ({ method, path: path.replace(':name', 'main').replace(/:\w+/, '1') }));
}

async function oldSseSession(url: string, token: string): Promise<string> {
  const { body } = await fetch(url, { headers: { Authorization: `Bearer ${token}` } });
  const reader = body.getReader();
  onTestFinished(() => reader.cancel().catch(() => {}));
  return /sessionId=(\S+)/.exec(Buffer.from((await reader.read()).value).toString())[1];
}

test('every route refuses no token, an expired one, a wrong audience, another principal and a non-operator', async () => {
  const server = fixture({ mode: 'shared' });
  const rules = [
    { claims: { sub: 'owner' }, servers: '*', operator: true },
    { claims: { sub: 'peer' }, servers: '*' },
    { claims: { sub: 'stranger' }, servers: ['other'] },
  ];
  const named = tokens({ old: { servers: '*', operator: true, expires: '2020-01-01' } });
  const site = await oidcGateway({ main: server.config }, { rules }, { tokens: named });
  const { gateway, jwt, bearing } = site;
  const token = await jwt({ sub: 'owner' });
  const owner = bearing(token);
  const sessions = { '/main': await owner.connect(), '': await owner.connect('/mcp') };
  const page = await owner.page.open();
  const call = toolCall(1, 'count');

  // `peer` is what a principal with the same servers gets, and `stranger` one without them.
  const NOT_THEIRS = { peer: 404, stranger: 404 };
  const routes = [
    { method: 'POST', path: '/mcp/main', body: initialize(), stranger: 404 },
    { method: 'POST', path: '/mcp/main', body: rpc(1, 'tools/list', MODERN), stranger: 404 },
    { method: 'POST', path: '/mcp', body: initialize() },
    { method: 'POST', path: '/mcp', body: rpc(1, 'tools/list', MODERN) },
    { method: 'GET', path: '/sse/main', stranger: 404 },
    { method: 'GET', path: '/sse' },
    { method: 'POST', path: '/api/mcp/connect', body: { server: 'main' }, stranger: 404 },
    { method: 'POST', path: '/api/mcp/connect', body: { config: server.config }, peer: 403, stranger: 403 },
    {
      method: 'POST',
      path: '/api/mcp/send',
      body: { sessionId: page.session.id, message: call },
      ...NOT_THEIRS,
    },
    { method: 'GET', path: `/api/mcp/events?sessionId=${page.session.id}`, ...NOT_THEIRS },
    // These two say of someone else's session what they say of one that has ended. It is checked below.
    { method: 'GET', path: `/api/mcp/events?sessions=${page.session.id}`, peer: 200, stranger: 200 },
    {
      method: 'POST',
      path: '/api/mcp/disconnect',
      body: { sessionId: page.session.id },
      peer: 200,
      stranger: 200,
    },
    { method: 'POST', path: '/api/mcp/login', body: { state: 'a', returnTo: gateway.url }, peer: 400 },
    { method: 'GET', path: '/elsewhere', ...NOT_THEIRS },
    { method: 'GET', path: '/metrics', peer: 403, stranger: 403 },
    ...operatorRoutes().map((route) => ({ ...route, peer: 403, stranger: 403 })),
  ];
  for (const [end, { sessionId }] of Object.entries(sessions)) {
    for (const method of ['POST', 'GET', 'DELETE'])
      routes.push({
        method,
        path: `/mcp${end}`,
        sessionId,
        body: method === 'POST' ? call : undefined,
        ...NOT_THEIRS,
      });
    const id = await oldSseSession(`${gateway.url}/sse${end}`, token);
    routes.push({ method: 'POST', path: `/sse${end}?sessionId=${id}`, body: call, ...NOT_THEIRS });
  }
  const callers = {
    'no token': undefined,
    expired: await jwt({ sub: 'owner', exp: inSeconds(-5) }),
    'expired by name': secretOf('old'),
    'wrong audience': await jwt({ sub: 'owner', aud: 'https://other.test' }),
    peer: await jwt({ sub: 'peer' }),
    stranger: await jwt({ sub: 'stranger' }),
  };

  expect(routes.filter(({ path }) => path === '/api/stop')).toHaveLength(1);
  const [seen, expected] = [{}, {}];
  for (const [index, route] of routes.entries()) {
    const { method, path, sessionId, body } = route;
    for (const [who, given] of Object.entries(callers)) {
      const status = who === 'peer' || who === 'stranger' ? route[who] : 401;
      if (status === undefined) continue;
      const headers = { ...bearing(given).client().headers, 'Mcp-Session-Id': sessionId };
      const reply = await http(gateway.url + path, { method, headers, body: body && JSON.stringify(body) });
      const cell = `${index}: ${method} ${path}, ${who}`;
      seen[cell] = [reply.status, reply.headers['www-authenticate']?.includes('resource_metadata=')];
      expected[cell] = [status, status === 401 || undefined];
      if (status === 200 && reply.isStream)
        expect(reply.messages.map(({ type }) => type)).toEqual(['unknown_session']);
    }
  }
  expect(seen).toEqual(expected);

  expect(server.calls('count')).toEqual([]);
  expect(site.sessions().live).toBe(5);
  expect(page.stream.isDone).toBe(false);
  expect(await sessions['/main'].call('count')).toHaveProperty('content');
  const status = await http(`${gateway.url}/api/status`, { headers: { Authorization: `Bearer ${token}` } });
  expect(status.status).toBe(200);
});

test('the metrics right opens /metrics and nothing else', async () => {
  const moorage = { metrics: true, tokens: tokens({ scraper: { metrics: true }, ops: { operator: true } }) };
  const { gateway } = await teamGateway({ main: fixture().config }, moorage);
  const statuses = (name: string) =>
    Promise.all(
      ['/metrics', '/api/sessions', '/mcp/main'].map(
        async (path) =>
          (await fetch(gateway.url + path, { headers: { Authorization: `Bearer ${secretOf(name)}` } }))
            .status,
      ),
    );
  expect(await statuses('scraper')).toEqual([200, 403, 404]);
  expect(await statuses('ops')).toEqual([200, 200, 404]);
});
