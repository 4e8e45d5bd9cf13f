import { writeFileSync } from 'node:fs';
import { SignJWT } from 'jose';
import { expect, test } from 'vitest';
import { ModernClient } from '../../eras/modern-client.js';
import { fixture, textOf } from '../../support/fixture.js';
import { TOKEN } from '../../support/gateway.js';
import { startOidc } from '../../support/oidc.js';
import { toolNames } from '../../team/team.js';
import { STATE_LOST, startCluster, tokensFor, via } from './harness.js';

/** The sum of a replica's series of this name that have these labels. */
async function metric({ url }: { url: string }, name: string, ...labels: string[]): Promise<number> {
  const text = await (
    await fetch(`${url}/metrics`, { headers: { Authorization: `Bearer ${TOKEN}` } })
  ).text();
  return text
    .split('\n')
    .filter((line) => line.startsWith(`moorage_${name}`) && labels.every((label) => line.includes(label)))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

test('a login keeps its rights and its scopes at every replica and after a move, and the owner counts its calls', async () => {
  const issuer = await startOidc();
  const publicUrl = 'https://mcp.example.test';
  const oidc = { issuer: issuer.issuer, rules: [{ claims: {}, servers: { main: ['count'] } }] };
  const { replicas, open, restart, url } = await startCluster(
    { main: fixture().config },
    { moorage: { publicUrl, oidc, metrics: true } },
  );
  const [ada, bob] = await Promise.all(
    ['ada', 'bob'].map((sub) =>
      new SignJWT({ iss: issuer.issuer, aud: publicUrl, sub })
        .setProtectedHeader({ alg: 'ES256' })
        .setExpirationTime('1h')
        .sign(issuer.privateKey),
    ),
  );
  const calls = () =>
    Promise.all(replicas.map((each) => metric(each, 'calls_total', '"tools/call"', '"ok"')));

  const client = await open(replicas[0], '/mcp/main', ada);
  for (const [index, replica] of replicas.entries()) {
    expect(textOf(await via(replica.url, client, ada).call('count'))).toBe(`${index + 1}`);
    await expect(via(replica.url, client, ada).call('echo')).rejects.toThrow('Unknown tool');
    expect((await via(replica.url, client, bob).start('count').done).status).toBe(404);
  }
  expect(await calls()).toEqual([3, 0, 0]);
  for (const replica of replicas.slice(1)) await expect.poll(() => metric(replica, 'buffered_bytes')).toBe(0);

  await restart(0);
  const moved = via(replicas[1].url, client, ada);
  expect(await toolNames(moved)).toEqual(['count']);
  await expect(moved.call('count')).rejects.toMatchObject(STATE_LOST);
  expect(textOf(await via(replicas[2].url, client, ada).call('count'))).toBe('1');
  expect(await calls()).toEqual([0, 1, 0]);
  expect(await Promise.all(replicas.map((each) => metric(each, 'sessions{', 'live')))).toEqual([0, 1, 0]);

  const counts = [];
  for (const token of [ada, bob, ada, bob]) {
    const modern = new ModernClient(`${url}/mcp/main`, { token, scope: 'same' });
    counts.push(textOf(await modern.call('count')));
  }
  expect(counts).toEqual(['1', '1', '2', '2']);

  await client.delete();
  for (const replica of replicas) await expect.poll(() => metric(replica, 'buffered_bytes')).toBe(0);
});

test('a request that a replica ends up serving itself counts once there, and a revocation reaches forwarded calls', async () => {
  const server = fixture();
  const { ada } = tokensFor('ada');
  const limits = { maxCalls: 1 };
  const { replicas, open, config } = await startCluster(
    { main: server.config },
    { moorage: { tokens: { ada: { ...ada, limits } } } },
  );
  const modern = new ModernClient(`${replicas[0].url}/mcp/main`, { token: 'ada', scope: 'new' });
  expect(textOf(await modern.call('count'))).toBe('1');

  const client = await open(replicas[0], '/mcp/main', 'ada');
  const running = via(replicas[1].url, client, 'ada').start('wait', { name: 'gate' });
  const statusAt = async ({ url }) => {
    const { status, headers } = await via(url, client, 'ada').start('echo').done;
    return [status, headers['retry-after']];
  };
  // A probe that came first would itself take the one call that is allowed.
  await expect.poll(() => server.calls('wait')).toHaveLength(1);
  expect(await statusAt(replicas[2])).toEqual([429, '1']);
  writeFileSync(
    config,
    JSON.stringify({ mcpServers: { main: server.config }, moorage: { replicas: { leaseTime: '3s' } } }),
  );
  replicas[0].child.kill('SIGHUP');
  expect(await running.answer()).toMatchObject({ error: { data: { code: 'FORBIDDEN' } } });
  expect(await statusAt(replicas[2])).toEqual([401, undefined]);
});
