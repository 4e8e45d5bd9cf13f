import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { follow } from '../../src/upstream/remote/redirect.js';
import { failureOf } from '../library/harness.js';
import { scratch, textOf } from '../support/fixture.js';
import { certificate } from './certificate.js';
import { listen, poolAt, scripted } from './scripted.js';

const headers = { Authorization: 'Bearer first-secret', 'X-Api-Key': 'second-secret' };
const moveTo =
  (location, status = 307) =>
  (visit) =>
    visit.status(status, '', { location });

/** A forward proxy that goes to `target` and nowhere else. */
async function proxyTo(target: string) {
  const { hostname: host, port } = new URL(target);
  const asked = [];
  const proxy = await listen((near, response) => {
    asked.push(near);
    const far = request({
      host,
      port,
      method: near.method,
      path: new URL(near.url).pathname,
      headers: near.headers,
    });
    far.on('response', (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    near.pipe(far.on('error', () => response.destroy()));
  });
  proxy.server.on('connect', (near, socket) => {
    asked.push(near);
    const far = connect(Number(port), host, () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => far.destroy())
      .pipe(far.on('error', () => socket.destroy()))
      .pipe(socket);
  });
  return { ...proxy, asked };
}

async function secureServer(script = {}) {
  const tls = certificate();
  const caFile = join(scratch(), 'ca.pem');
  writeFileSync(caFile, tls.cert);
  return { caFile, ...(await scripted(script, { tls })) };
}

describe('headers', () => {
  test('go with every request, but cannot replace those of the protocol', async () => {
    const server = await scripted();
    const { pool, call } = poolAt(server.url, { headers: { ...headers, 'Mcp-Session-Id': 'mine' } });
    await call();
    await pool.close();
    expect(server.seen('DELETE')).toHaveLength(1);
    for (const visit of server.visits) {
      expect(visit.headers).toMatchObject({
        authorization: headers.Authorization,
        'x-api-key': 'second-secret',
      });
    }
  });

  test('a name and password in the URL become Basic credentials', async () => {
    const server = await scripted();
    await poolAt(server.url.replace('//', '//me:p%40ss@')).call();
    expect(server.visits[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  test('are masked where a server repeats them in an error', async () => {
    const server = await scripted({
      any: (visit) => visit.status(403, `Bad key ${visit.headers['x-api-key']}`),
    });
    const { message } = await failureOf(poolAt(server.url, { headers }).call());
    expect(message).toContain('HTTP 403 Forbidden: Bad key');
    expect(message).not.toContain('second-secret');
  });
});

describe('a redirect', () => {
  test.each([301, 307, 308])('with %i on the same origin keeps the credentials', async (status) => {
    const move = moveTo('/mcp/', status);
    const server = await scripted({
      any: (visit, serve) => (visit.request.url === '/mcp' ? move(visit) : serve()),
    });
    expect(textOf(await poolAt(server.url, { headers }).call())).toBe('done');
    expect(server.visits.at(-1).headers['x-api-key']).toBe('second-secret');
  });

  test('to another origin leaves the credentials behind', async () => {
    const other = await scripted({}, { era: 'modern' });
    const server = await scripted({ any: moveTo(other.url) });
    expect(textOf(await poolAt(`${server.url}?key=third-secret`, { headers }).call())).toBe('done');
    expect(JSON.stringify(other.visits.map((visit) => [visit.request.url, visit.headers]))).not.toContain(
      'secret',
    );
  });

  test('to another origin leaves the session behind', async () => {
    const other = await scripted();
    const server = await scripted({ 'tools/call': moveTo(other.url) });
    await failureOf(poolAt(server.url).call());
    expect(other.visits.map((visit) => visit.headers['mcp-session-id'])).toEqual([undefined]);
  });

  test('to a session on another origin fails, and names that origin', async () => {
    const other = await scripted();
    const server = await scripted({ any: moveTo(other.url) });
    expect((await failureOf(poolAt(server.url).call())).message).toContain(other.origin);
  });

  test('in a loop ends', async () => {
    const server = await scripted({ any: moveTo('/mcp') });
    expect((await failureOf(poolAt(server.url).call())).message).toContain('after 5 others');
  });

  test.each([
    ['http://b.example/', 'not HTTPS'],
    ['https://localhost/', 'this machine'],
    ['https://', 'not a URL'],
  ])('to %s is judged unsafe, before any request', (location, reason) => {
    const redirect = { status: 307, method: 'POST', from: new URL('https://a.example/'), location, count: 0 };
    expect(follow({ say: String }, redirect).message).toContain(reason);
  });

  test('by the endpoint event of old SSE to another origin is refused', async () => {
    const other = await scripted();
    const any = (visit) => visit.stream().response.write(`event: endpoint\ndata: ${other.url}\n\n`);
    const error = await failureOf(poolAt((await scripted({ any })).url, { headers }).call());
    expect([error.message, other.visits]).toEqual([expect.stringContaining('not on its own origin'), []]);
  });
});

describe('TLS and proxies', () => {
  test('a private authority is trusted only through caFile', async () => {
    const { url, caFile } = await secureServer();
    expect((await failureOf(poolAt(url).call())).message).toMatch(/self-signed certificate/);
    expect(textOf(await poolAt(url, { caFile }).call())).toBe('done');
  });

  test('a caFile that is missing is named', async () => {
    const { url, caFile } = await secureServer();
    const error = await failureOf(poolAt(url, { caFile: `${caFile}.gone` }).call());
    expect(error.message).toMatch(/caFile of server "main" is unusable.*ca\.pem\.gone/);
  });

  test('HTTPS is tunnelled, and each party sees only its own credentials', async () => {
    const { url, caFile, visits } = await secureServer();
    const proxy = await proxyTo(url);
    const settings = { caFile, headers, proxy: proxy.origin.replace('//', '//me:pass@') };
    expect(textOf(await poolAt(url, settings).call())).toBe('done');
    expect(proxy.asked[0].method).toBe('CONNECT');
    expect(proxy.asked[0].headers['proxy-authorization']).toBe(`Basic ${btoa('me:pass')}`);
    expect(proxy.asked[0].headers.authorization).toBeUndefined();
    expect(visits[0].headers['proxy-authorization']).toBeUndefined();
  });

  test('plain HTTP is forwarded', async () => {
    const server = await scripted();
    const proxy = await proxyTo(server.url);
    expect(textOf(await poolAt(server.url, { headers, proxy: proxy.origin }).call())).toBe('done');
    expect(proxy.asked.map(({ url }) => url)).toEqual(server.visits.map(() => server.url));
    expect(server.visits.at(-1).headers['x-api-key']).toBe('second-secret');
  });

  test('a proxy that refuses to forward a call says so, and the call has not run', async () => {
    const server = await scripted({ 'tools/call': (visit) => visit.status(407) });
    const proxy = await proxyTo(server.url);
    const error = await failureOf(poolAt(server.url, { proxy: proxy.origin }).call());
    expect(error).toMatchObject({ outcome: 'not-sent', message: expect.stringContaining('407') });
  });

  test('loopback is reached directly, whatever the environment says', async () => {
    const server = await scripted();
    const proxy = await proxyTo(server.url);
    for (const name of ['http_proxy', 'HTTP_PROXY']) vi.stubEnv(name, proxy.origin);
    for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
    onTestFinished(vi.unstubAllEnvs);
    expect([textOf(await poolAt(server.url).call()), proxy.asked]).toEqual(['done', []]);
  });

  test('a proxy that refuses the tunnel is an error before anything is sent', async () => {
    const { url, caFile } = await secureServer();
    const proxy = await listen(() => {});
    proxy.server.on('connect', (_, socket) => socket.end('HTTP/1.1 407 Log in\r\n\r\n'));
    const error = await failureOf(poolAt(url, { caFile, proxy: proxy.origin }).call());
    expect(error).toMatchObject({ code: 'UNREACHABLE', message: expect.stringContaining('407') });
  });
});

test.each(['directly', 'through a tunnel'])(
  'an idle pool with a stream open %s lets its process exit, and a running call does not',
  async (way) => {
    const script = { GET: (visit) => visit.stream(), 'tools/call': (_, answer) => setTimeout(answer, 200) };
    const { url, caFile } = await secureServer(script);
    const main = { url, caFile, proxy: way !== 'directly' && (await proxyTo(url)).origin };
    const program = `
    import { createPool } from 'moorage';
    const pool = createPool({ mcpServers: ${JSON.stringify({ main })} });
    console.log((await pool.callTool('main', 'work')).content[0].text);`;
    const options = { env: { MOORAGE_HOME: scratch() }, timeout: 25_000 };
    const run = promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], options);
    expect((await run).stdout).toBe('done\n');
  },
);
