import { expect, test } from 'vitest';
import { startGateway } from '../../src/gateway/index.js';
import { fixture } from '../support/fixture.js';
import { gatewayFor, gatewayWithFixture, TOKEN } from '../support/gateway.js';
import { http } from '../support/http.js';
import { initialize, rpc } from '../support/http-client.js';

/** The status of a ping with each value of one header. */
async function statuses(client, header: string, values: string[]) {
  const status = async (value) => (await client.post(rpc(1, 'ping'), { [header]: value }).done).status;
  return Object.fromEntries(await Promise.all(values.map(async (value) => [value, await status(value)])));
}

const expectStatuses = async (client, header: string, expected: Record<string, number>) =>
  expect(await statuses(client, header, Object.keys(expected))).toEqual(expected);

test('without the token nothing starts, and a session id does not stand in for it', async () => {
  const { client, connect, pids } = await gatewayWithFixture();
  const anonymous = { Authorization: undefined };
  const refused = await client().post(initialize(), anonymous).done;
  expect([refused.status, refused.headers['www-authenticate']]).toEqual([401, 'Bearer']);
  expect(refused.text).toContain('moorage token');
  expect(pids()).toEqual([]);

  const session = await connect();
  for (const method of ['POST', 'GET', 'DELETE'])
    expect((await session.send({ method, headers: anonymous }).done).status).toBe(401);
  await expectStatuses(session, 'Authorization', {
    [`Bearer ${TOKEN}`]: 200,
    [`bearer ${TOKEN}`]: 200,
    [`Bearer ${TOKEN}x`]: 401,
    [`Bearer ${TOKEN.toUpperCase()}`]: 401,
    [`Basic ${TOKEN}`]: 401,
    [TOKEN]: 401,
    Bearer: 401,
  });
});

test('/healthz is open, and a refusal names no server', async () => {
  const { gateway } = await gatewayWithFixture();
  const health = await http(`${gateway.url}/healthz`, { headers: { Host: 'probe.test' } });
  expect([health.status, health.text]).toEqual([200, '{"status":"ok"}']);
  for (const path of ['/api/status', '/mcp/other', '/healthz/more', `/mcp?access_token=${TOKEN}`]) {
    const { status, text } = await http(gateway.url + path);
    expect([path, status, text.includes('main')]).toEqual([path, 401, false]);
  }
});

test.each([true, false])('Host and Origin are checked (auth: %s)', async (auth) => {
  const moorage = { allowedHosts: ['mcp.test'], allowedOrigins: ['https://app.test'] };
  const client = await (await gatewayFor({ main: fixture().config }, { auth, moorage })).connect();
  await expectStatuses(client, 'Host', {
    localhost: 200,
    'LOCALHOST:80': 200,
    '[::1]:7327': 200,
    'mcp.test:443': 200,
    'other.test': 403,
    'localhost.other.test': 403,
    '127.0.0.1.other.test': 403,
    'other.test@localhost': 403,
  });
  await expectStatuses(client, 'Origin', {
    'http://localhost:5173': 200,
    'https://app.test': 200,
    'http://app.test': 403,
    'https://app.test.other.test': 403,
    'http://localhost.other.test': 403,
    null: 403,
  });
});

test('a reload that takes a host off the list shuts it out at once', async () => {
  const { gateway, connect, server } = await gatewayWithFixture({}, { allowedHosts: ['mcp.test'] });
  const client = await connect();
  await expectStatuses(client, 'Host', { 'mcp.test': 200 });
  gateway.reload({ mcpServers: { main: server.config } });
  await expectStatuses(client, 'Host', { 'mcp.test': 403 });
});

test('it binds loopback unless told otherwise', async () => {
  const { gateway } = await gatewayFor({ main: fixture().config }, { host: '' });
  expect(gateway.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
});

test.each([
  [{ token: '' }, 'not empty'],
  [{ token: 'two words' }, 'without spaces'],
  [{ auth: false, host: '0.0.0.0' }, '--no-auth'],
  [{ auth: false, host: '::' }, '--no-auth'],
])('it refuses to start with %j', async (options, cause) => {
  const starting = startGateway({ mcpServers: { main: fixture().config }, port: 0, ...options });
  await expect(starting).rejects.toMatchObject({
    code: 'CONFIG_INVALID',
    message: expect.stringContaining(cause),
  });
});
