// A server with one of everything that the console can show, and HTML wherever a server may put text.
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import * as types from '@modelcontextprotocol/sdk/types.js';

const { HTML } = process.env;
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="120" height="60" onload="document.title='ran'"><circle cx="60" cy="30" r="28" fill="teal"/></svg>`;

const text = (value) => ({ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) });
const object = (properties, ...required) => ({ type: 'object', properties, required });

const capabilities = { tools: { listChanged: true }, resources: {}, prompts: {}, logging: {} };
const server = new Server({ name: 'showcase', version: '1.0.0' }, { capabilities });

const tools = {
  book: {
    description: 'Books a berth, and answers with the arguments that it got.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      $defs: { size: object({ length: { type: 'number', maximum: 40 } }) },
      ...object(
        {
          boat: { type: 'string', description: 'The name on its stern.' },
          nights: { type: 'integer', minimum: 1, default: 2 },
          side: { type: 'string', enum: ['port', 'starboard'] },
          power: { type: 'boolean', description: 'Whether it needs shore power.' },
          crew: { type: 'array', items: { type: 'string' } },
          size: { $ref: '#/$defs/size' },
          note: { anyOf: [{ type: 'string' }, { type: 'null' }], default: null },
        },
        'boat',
      ),
    },
    run: (args) => [text(args)],
  },
  [HTML]: {
    description: HTML,
    inputSchema: object({ [HTML]: { type: 'string', description: HTML } }),
    async run() {
      console.error(HTML);
      await server.sendLoggingMessage({ level: 'info', data: HTML });
      return [text(HTML), { type: 'resource_link', name: HTML, uri: 'javascript:alert(1)' }];
    },
  },
  picture: { run: () => [{ type: 'image', mimeType: 'image/svg+xml', data: btoa(SVG) }] },
  /** Gets halfway, and waits to be cancelled. */
  slow: {
    async run(_args, { _meta, signal, sendNotification }) {
      const params = { progressToken: _meta.progressToken, progress: 5, total: 10, message: 'Halfway' };
      await sendNotification({ method: 'notifications/progress', params });
      await sleep(600_000, undefined, { signal }).catch(() => console.error('slow was cancelled'));
      return [];
    },
  },
  ask: {
    async run() {
      const requestedSchema = object({ name: { type: 'string' } }, 'name');
      return [text(await server.elicitInput({ message: HTML, requestedSchema }))];
    },
  },
  visit: {
    inputSchema: object({ url: { type: 'string' } }),
    run: async ({ url }) => [
      text(await server.elicitInput({ mode: 'url', elicitationId: '1', message: 'Pay', url })),
    ],
  },
  grow: {
    async run() {
      tools.grown = { run: () => [] };
      await server.sendToolListChanged();
      return [];
    },
  },
  refuse: { run: () => Promise.reject(new Error('The harbour is full')) },
};

server.setRequestHandler(types.ListToolsRequestSchema, () => ({
  tools: Object.entries(tools).map(([name, { run, ...rest }]) => ({
    name,
    inputSchema: object({}),
    ...rest,
  })),
}));
server.setRequestHandler(types.CallToolRequestSchema, async ({ params }, extra) => ({
  content: await tools[params.name].run(params.arguments, extra),
}));
server.setRequestHandler(types.ListResourcesRequestSchema, () => ({
  resources: [{ name: 'rules', uri: 'harbour://rules', mimeType: 'text/html' }],
}));
server.setRequestHandler(types.ListResourceTemplatesRequestSchema, () => ({
  resourceTemplates: [{ name: 'berth', uriTemplate: 'harbour://berths/{number}' }],
}));
server.setRequestHandler(types.ReadResourceRequestSchema, ({ params: { uri } }) => ({
  contents: [{ uri, mimeType: 'text/html', text: `${HTML} at ${uri}` }],
}));
server.setRequestHandler(types.ListPromptsRequestSchema, () => ({
  prompts: [{ name: 'greet', arguments: [{ name: 'whom', required: true }] }],
}));
server.setRequestHandler(types.GetPromptRequestSchema, ({ params }) => ({
  messages: [{ role: 'user', content: text(`Ahoy, ${params.arguments.whom}`) }],
}));

await server.connect(new StdioServerTransport());
