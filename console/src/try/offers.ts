import { type Client, type RequestOptions, UriTemplate } from '@modelcontextprotocol/client';
import type { RJSFSchema } from '@rjsf/utils';

/** The SDK would give up after a minute. The gateway's `callTimeout` is the only limit. */
export const PATIENTLY = { timeout: 2 ** 31 - 1, cacheMode: 'bypass' } as const;

export type Values = Record<string, unknown>;

/** A tool, resource, resource template or prompt: something to fill in and send. */
export interface Offer {
  /** Its name or URI. */
  readonly id: string;
  readonly title: string | undefined;
  readonly description: string | undefined;
  readonly notes: readonly (string | undefined | false)[];
  readonly schema: RJSFSchema;
  readonly verb: string;
  send(client: Client, values: Values, options: RequestOptions): Promise<object>;
}

interface Blank {
  readonly name: string;
  readonly description?: string | undefined;
  readonly required?: boolean | undefined;
}

function textFields(blanks: readonly Blank[]): RJSFSchema {
  return {
    type: 'object',
    properties: Object.fromEntries(
      blanks.map(({ name, description }) => [name, { type: 'string', description }]),
    ),
    required: blanks.flatMap(({ name, required }) => (required ? name : [])),
  };
}

async function tools(client: Client): Promise<Offer[]> {
  const { tools } = await client.listTools(undefined, PATIENTLY);
  return tools.map(({ name, title, description, inputSchema, annotations }) => ({
    id: name,
    title: title ?? annotations?.title,
    description,
    notes: [annotations?.readOnlyHint ? 'read-only' : annotations?.destructiveHint && 'destructive'],
    schema: inputSchema as RJSFSchema,
    verb: 'Run',
    // `callTool` would hide a result that misses its output schema, which is just what a tester wants to see.
    send: (client, values, options) =>
      client.request({ method: 'tools/call', params: { name, arguments: values } }, options),
  }));
}

async function resources(client: Client): Promise<Offer[]> {
  const [{ resources }, templates] = await Promise.all([
    client.listResources(undefined, PATIENTLY),
    client.listResourceTemplates(undefined, PATIENTLY).then(
      ({ resourceTemplates }) => resourceTemplates,
      // Many servers with resources do not know this method.
      (error) => (error.code === -32601 ? [] : Promise.reject(error)),
    ),
  ]);
  return [...resources, ...templates].map((each) => {
    const id = 'uri' in each ? each.uri : each.uriTemplate;
    const template = 'uri' in each ? undefined : new UriTemplate(id);
    return {
      id,
      title: each.title ?? each.name,
      description: each.description,
      notes: [each.mimeType, template && 'template'],
      schema: textFields(template?.variableNames.map((name) => ({ name })) ?? []),
      verb: 'Read',
      send: (client, values, options) =>
        client.readResource({ uri: template?.expand(values as Record<string, string>) ?? id }, options),
    };
  });
}

async function prompts(client: Client): Promise<Offer[]> {
  const { prompts } = await client.listPrompts(undefined, PATIENTLY);
  return prompts.map(({ name, title, description, arguments: blanks = [] }) => ({
    id: name,
    title,
    description,
    notes: [],
    schema: textFields(blanks),
    verb: 'Get',
    send: (client, values, options) =>
      client.getPrompt({ name, arguments: values as Record<string, string> }, options),
  }));
}

const LISTS = { tools, resources, prompts };

export type Kind = keyof typeof LISTS;

export async function listOffers(client: Client, kind: Kind): Promise<Offer[]> {
  return client.getServerCapabilities()?.[kind] ? LISTS[kind](client) : [];
}
