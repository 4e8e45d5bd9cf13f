import { expect, test } from 'vitest';
import { configFile, startCli, startDaemon } from '../support/cli.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { browse } from '../support/oidc.js';
import { SDKS } from '../support/sdk-clients.js';
import { person, poolFor, printedUrl, startSite, WORKER_CLIENT, WORKER_OAUTH } from './site.js';

const textOf = async (client, tool = 'read') => (await client.call(tool)).content[0].text;

/** Runs the command that an error names, and logs in on the page that it prints. */
async function obey({ message }, env) {
  const cli = startCli(/Run: moorage (.*)/.exec(message)[1].split(' '), { env });
  await browse(await printedUrl(() => cli.output.stdout));
  expect((await cli.exited).code).toBe(0);
}

test('the daemon names the command for a login and for a step-up, and shares one refresh with a library', async () => {
  const site = await startSite();
  const env = { MOORAGE_HOME: site.home };
  const config = { mcpServers: { site: { url: site.url } } };
  const daemon = await startDaemon(['--config', configFile(config), '--log-level', 'debug'], { env });
  const connectThree = () => [1, 2, 3].map(() => daemon.connect('/mcp/site'));

  const refusals = await Promise.all(connectThree().map((client) => client.catch((error) => error)));
  for (const { message } of refusals) expect(message).toContain('Run: moorage login site --config');
  await obey(refusals[0], env);
  const clients = await Promise.all(connectThree());
  expect(await Promise.all(clients.map((client) => textOf(client)))).toEqual(Array(3).fill('user-1'));
  expect(site.oidc.counts).toMatchObject({ registrations: 1, authorization_code: 1 });

  const refusal = await clients[0].call('write').catch((error) => error);
  expect(refusal.data).toMatchObject({ code: 'LOGIN_REQUIRED', outcome: 'not-sent' });
  await obey(refusal, env);
  expect(await textOf(clients[0], 'write')).toBe('user-1');

  const call = poolFor(config);
  await call();
  site.expireTokens();
  const ten = [0, 1, 2, 3, 4].flatMap((index) => [textOf(clients[index % 3]), call()]);
  expect(await Promise.all(ten)).toEqual(Array(10).fill('user-1'));
  expect(site.oidc.counts).toMatchObject({ refresh_token: 1, refused: 0 });

  expect(site.tokensSeen).not.toContain(TOKEN);
  for (const token of site.tokensSeen) if (token) expect(daemon.output.stderr).not.toContain(token);
});

test.each(['legacy', 'modern'])('an SDK client reaches a %s server by client credentials', async (era) => {
  const site = await startSite({ era, clients: [WORKER_CLIENT] });
  const { gateway } = await gatewayFor({ site: { url: site.url, oauth: WORKER_OAUTH } });
  for (const sdk of SDKS) {
    const client = await sdk.connect(sdk.http(gateway.urlOf('site'), TOKEN));
    expect([await textOf(client), await textOf(client, 'write')]).toEqual(['worker', 'worker']);
  }
  expect(site.oidc.counts.client_credentials).toBe(2);
});

test('a request without a session is told the command, and gets no challenge meant for the gateway', async () => {
  const site = await startSite({ era: 'modern' });
  const { client } = await gatewayFor({ site: { url: site.url } });
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const post = () =>
    client().post(
      { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'read', _meta } },
      { 'MCP-Protocol-Version': '2026-07-28', 'Mcp-Method': 'tools/call', 'Mcp-Name': 'read' },
    );
  const refused = post();
  expect((await refused.answer()).error.message).toContain(`Run: moorage login ${site.url}`);
  expect(refused.headers).not.toHaveProperty('www-authenticate');
  await site.link({}, { onAuthorize: person() })();
  expect((await post().answer()).result.content[0].text).toBe('user-1');
});
