import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect, test } from 'vitest';
import { jsonOf } from '../support/fixture.js';
import { TOKEN } from '../support/gateway.js';
import { sdkClient } from './fronts.js';
import { gatewayWith, META } from './modern-client.js';

const pidOf = async (client) => jsonOf(await client.call('echo')).pid;

describe('requests without a session', () => {
  test('share one connection to a modern server, or one per Moorage-Scope', async () => {
    const { modern } = await gatewayWith('modern');
    const [a, b, scoped, again] = await Promise.all(
      [undefined, undefined, 'x', 'x'].map((scope) => pidOf(modern({ scope }))),
    );
    expect([b, again]).toEqual([a, scoped]);
    expect(scoped).not.toBe(a);
  });

  test.each([-32601, 'exit'])(
    'promise 3: get a legacy answer from an isolated legacy server (probe: %s), and leave no process',
    async (onProbe) => {
      const { modern, server, living } = await gatewayWith('legacy', { onProbe });
      const reply = modern().start('tools/call', { name: 'count' });
      const { error } = await reply.answer();

      expect(reply.status).toBe(400);
      expect(error.code).toBeGreaterThan(0);
      expect(error.message).toMatch(/Moorage-Scope.*"mode"/);
      expect(server.received('tools/call')).toEqual([]);
      await expect.poll(living).toEqual([]);
    },
  );

  test.each(['/mcp/main', '/mcp'])('a dual-era client of %s then falls back to a session', async (path) => {
    const { gateway } = await gatewayWith('legacy');
    const requestInit = { headers: { Authorization: `Bearer ${TOKEN}` } };
    const transport = new StreamableHTTPClientTransport(new URL(path, gateway.url), { requestInit });
    const client = await sdkClient(transport, 'auto');

    expect((await client.listTools()).tools).not.toEqual([]);
    expect(transport.sessionId).toBeDefined();
  });

  test('promise 3: keep the state of a legacy server apart by Moorage-Scope', async () => {
    const { modern } = await gatewayWith('legacy');
    const counts = [];
    for (const scope of ['a', 'a', 'b', 'a']) counts.push(jsonOf(await modern({ scope }).call('count')));
    expect(counts).toEqual([1, 2, 1, 3]);
  });

  test.each(['', 'x'.repeat(257)])('are refused with an empty or overlong scope', async (scope) => {
    const { modern, pids } = await gatewayWith('modern');
    expect((await modern({ scope }).start('tools/list').done).status).toBe(400);
    expect(pids()).toEqual([]);
  });
});

describe('validation', () => {
  const call = ['tools/call', { name: 'echo' }];
  const uris = Array.from({ length: 1001 }, (_, n) => `main://${n}`);

  test.each([
    ['no Mcp-Method', ...call, { 'Mcp-Method': undefined }, 400, -32020],
    ['another Mcp-Method', ...call, { 'Mcp-Method': 'tools/list' }, 400, -32020],
    ['no Mcp-Name', ...call, { 'Mcp-Name': undefined }, 400, -32020],
    ['another Mcp-Name', ...call, { 'Mcp-Name': 'count' }, 400, -32020],
    ['another version header', ...call, { 'MCP-Protocol-Version': '2025-11-25' }, 400, -32020],
    [
      'an unknown version',
      'tools/list',
      { _meta: { [`${META}protocolVersion`]: '2099-01-01' } },
      {},
      400,
      -32022,
    ],
    [
      'no capabilities',
      'tools/list',
      { _meta: { [`${META}clientCapabilities`]: undefined } },
      {},
      400,
      -32602,
    ],
    [
      'too many resources',
      'subscriptions/listen',
      { notifications: { resourceSubscriptions: uris } },
      {},
      400,
      -32602,
    ],
    ['a legacy method', 'ping', {}, {}, 404, -32601],
  ])('%s is refused before any server starts', async (_case, method, params, headers, status, code) => {
    const { modern, pids } = await gatewayWith('modern');
    const reply = modern().start(method, params, headers);

    expect(await reply.answer()).toMatchObject({ id: 1, error: { code } });
    expect(reply.status).toBe(status);
    expect(pids()).toEqual([]);
  });

  test.each(['legacy', 'modern'])('Mcp-Param-* must match the arguments (%s server)', async (eras) => {
    const { modern, server } = await gatewayWith(eras, { settings: { mode: 'shared' } });
    const outcome = async (region, header) => {
      const params = { name: 'regional', arguments: { region } };
      const reply = modern().start('tools/call', params, { 'Mcp-Param-Region': header });
      return [(await reply.answer()).error?.code, reply.status];
    };
    const wrapped = `=?base64?${Buffer.from('Zürich').toString('base64')}?=`;

    for (const [region, header] of [
      ['eu', 'us'],
      ['eu', undefined],
      [undefined, 'eu'],
      ['eu', '=?base64?!?='],
    ])
      expect(await outcome(region, header)).toEqual([-32020, 400]);
    expect(server.received('tools/call')).toEqual([]);
    for (const [region, header] of [
      ['eu', 'eu'],
      ['Zürich', wrapped],
      [undefined, undefined],
    ])
      expect(await outcome(region, header)).toEqual([undefined, 200]);
  });

  test("a server's unknown method is a 404", async () => {
    const { modern } = await gatewayWith('modern', { transport: 'http' });
    expect((await modern().start('vendor/unknown').done).status).toBe(404);
  });
});

describe('a modern client of a modern server', () => {
  test("gets the server's own cache hints", async () => {
    const { modern } = await gatewayWith('modern', { transport: 'http' });
    expect((await modern().request('tools/list')).result).toMatchObject({
      ttlMs: 60_000,
      cacheScope: 'public',
    });
  });

  test('keeps its connection while a task runs, and only its owner can see the task', async () => {
    const { modern, server, living } = await gatewayWith('modern', {
      settings: { mode: 'shared', idleTimeout: 1 },
    });
    const capabilities = { extensions: { [`${META}tasks`]: {} } };
    const [owner, other] = ['a', 'b'].map((scope) => modern({ scope, capabilities }));
    const { taskId } = await owner.call('task');

    expect((await other.request('tasks/get', { taskId })).error.message).toBe('Task not found');
    expect((await owner.request('tasks/get', { taskId })).result.status).toBe('completed');
    expect(server.received('tasks/get')).toMatchObject([{ pid: server.received('tools/call')[0].pid }]);
    await expect.poll(living).toEqual([]);
  });
});
