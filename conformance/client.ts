import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Tool } from '@modelcontextprotocol/client';
import type * as Moorage from '../dist/index.js';

/** What a scenario tells its client. */
interface Context {
  readonly client_id?: string;
  readonly client_secret?: string;
  readonly private_key_pem?: string;
  readonly issuer?: string;
  readonly toolCalls?: readonly { name: string; arguments: Record<string, unknown> }[];
}

/** The client ID that the suite expects where a metadata document is accepted. Nobody fetches it. */
const CLIENT_METADATA_URL = 'https://conformance-test.local/client-metadata.json';

const SAMPLES: Readonly<Record<string, unknown>> = { string: 'text', number: 2, integer: 2, boolean: true };

/** A value for each required property that has no default. */
function fillIn(schema: Pick<Tool['inputSchema'], 'properties' | 'required'>): Record<string, never> {
  const entries = (schema.required ?? []).flatMap((name) => {
    const property = (schema.properties?.[name] ?? {}) as { type?: string; default?: unknown };
    return 'default' in property ? [] : [[name, SAMPLES[property.type ?? 'string'] ?? {}]];
  });
  return Object.fromEntries(entries);
}

const scenario = process.env.MCP_CONFORMANCE_SCENARIO ?? '';
const version = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION ?? '';
const context: Context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');

const server: Moorage.UrlServerConfig = {
  url: process.argv.at(-1) as string,
  era: version >= '2026-07-28' ? 'modern' : 'legacy',
  oauth: {
    grant: scenario.includes('client-credentials') ? 'client_credentials' : 'authorization_code',
    clientId: context.client_id,
    clientSecret: context.client_secret,
    privateKey: context.private_key_pem,
    issuer: context.issuer,
    clientMetadataUrl: CLIENT_METADATA_URL,
  },
};

const home = mkdtempSync(join(tmpdir(), 'moorage-conformance-client-'));
process.env.MOORAGE_HOME = home;

// This file runs from conformance/dist, one folder deeper than where it is compiled.
const { createPool }: typeof Moorage = await import(new URL('../../dist/index.js', import.meta.url).href);

const pool = createPool({
  mcpServers: { server },
  // The suite's login page redirects at once, so following it is all that a browser would do.
  onAuthorize: async ({ url }) => void (await (await fetch(url)).text()),
  onElicitation: (params) => ({
    action: 'accept',
    content: 'requestedSchema' in params ? fillIn(params.requestedSchema as Tool['inputSchema']) : undefined,
  }),
});

try {
  const tools = await pool.listTools('server');
  const calls =
    context.toolCalls ?? tools.map(({ name, inputSchema }) => ({ name, arguments: fillIn(inputSchema) }));
  // This scenario's server only lists its tool.
  if (scenario !== 'json-schema-ref-no-deref') {
    await Promise.all(calls.map((call) => pool.callTool('server', call.name, call.arguments)));
  }
  if (scenario === 'http-standard-headers') {
    const { resources } = await pool.request<{ resources: { uri: string }[] }>('server', 'resources/list');
    for (const { uri } of resources) await pool.request('server', 'resources/read', { uri });
    const { prompts } = await pool.request<{ prompts: { name: string }[] }>('server', 'prompts/list');
    for (const { name } of prompts) await pool.request('server', 'prompts/get', { name });
  }
} finally {
  await pool.close();
  rmSync(home, { recursive: true, force: true });
}
