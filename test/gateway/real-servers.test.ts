import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createPool } from '../../src/index.js';
import { scratch, textOf } from '../support/fixture.js';
import { gatewayFor, TOKEN } from '../support/gateway.js';
import { SDKS } from '../support/sdk-clients.js';
import { LOG, UPDATED } from './helpers.js';

function realServer(name: string, env = {}) {
  const main = createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);
  return { command: process.execPath, args: [main], env };
}

const WAYS = {
  direct: async (sdk, main) => sdk.stdio(main),
  gateway: async (sdk, main) => sdk.http((await gatewayFor({ main })).gateway.urlOf('main'), TOKEN),
  async library(_sdk, main) {
    const pool = createPool({ mcpServers: { main } });
    onTestFinished(() => pool.close());
    return pool.transport('main');
  },
};

/** Runs `scenario` all three ways, and expects one outcome, which it returns. */
async function compare(sdk, scenario) {
  const [direct, gateway, library] = await Promise.all(
    Object.values(WAYS).map((way) =>
      scenario(async (server, options) => sdk.connect(await way(sdk, server), options)),
    ),
  );
  expect(gateway).toEqual(direct);
  expect(library).toEqual(direct);
  return direct;
}

const errorOf = (work: Promise<unknown>) => work.catch(({ code, message }) => ({ code, message }));

async function research({ request }) {
  const params = {
    name: 'simulate-research-query',
    arguments: { topic: 'tides', ambiguous: true },
    task: {},
  };
  const [{ task }, { task: doomed }] = [
    await request('tools/call', params),
    await request('tools/call', params),
  ];
  const cancelled = await request('tasks/cancel', { taskId: doomed.taskId });
  const { tasks } = await request('tasks/list');
  const { content } = await request('tasks/result', { taskId: task.taskId });
  const { status } = await request('tasks/get', { taskId: task.taskId });
  return { cancelled: cancelled.status, listed: tasks.length, content, status };
}

async function everything(connect) {
  const roots = [{ uri: 'file:///first', name: 'first' }];
  const asked = {};
  const answering = (name, answer) => (params) => {
    if (!params._meta) asked[name] = params;
    return answer;
  };
  const session = await connect(realServer('everything'), {
    capabilities: { sampling: {}, elicitation: { form: {} }, roots: { listChanged: true } },
    answers: {
      'roots/list': () => ({ roots }),
      'elicitation/create': answering('elicitation', {
        action: 'accept',
        content: { name: 'Typed', interpretation: 'historical' },
      }),
      'sampling/createMessage': answering('sampling', {
        role: 'assistant',
        model: 'none',
        content: { type: 'text', text: 'Sampled' },
      }),
    },
  });
  const { client, request, call, heard } = session;
  const logs = () => heard(LOG).map(({ data }) => data);
  await expect.poll(logs).toContain('Roots updated: 1 root(s) received from client');
  const tasks = research(session);

  const { resources } = await client.listResources();
  const { uri } = resources[0];
  await request('resources/subscribe', { uri });
  await call('toggle-subscriber-updates');
  await expect.poll(() => heard(UPDATED)).not.toEqual([]);
  await call('toggle-subscriber-updates');
  await client.setLoggingLevel('error');
  await request('resources/unsubscribe', { uri });
  await client.setLoggingLevel('debug');

  roots.push({ uri: 'file:///second', name: 'second' });
  await client.sendRootsListChanged();
  await expect.poll(logs).toContain('Roots updated: 2 root(s) received from client');

  const progress = [];
  const long = 'trigger-long-running-operation';
  const finished = await call(
    long,
    { duration: 0.6, steps: 3 },
    { onprogress: (step) => progress.push(step) },
  );
  const abort = new AbortController();
  const stop = { signal: abort.signal, onprogress: () => abort.abort('Enough') };

  return {
    server: [client.getServerVersion(), client.getServerCapabilities(), client.getInstructions()],
    tools: await client.listTools(),
    echo: await client.callTool({ name: 'echo', arguments: { message: 'é漢🚢' } }),
    structured: await client.callTool({ name: 'get-structured-content', arguments: { location: 'Chicago' } }),
    image: await call('get-tiny-image'),
    badArguments: await errorOf(call('get-sum', { a: 'one' })),
    resources,
    templates: await client.listResourceTemplates(),
    resource: await client.readResource({ uri }),
    noResource: await errorOf(client.readResource({ uri: 'demo://nothing' })),
    update: heard(UPDATED)[0],
    prompts: await client.listPrompts(),
    prompt: await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Oslo' } }),
    completion: await client.complete({
      ref: { type: 'ref/prompt', name: 'completable-prompt' },
      argument: { name: 'department', value: 'S' },
    }),
    finished,
    // An SDK client drops the last step if it arrives together with the result.
    progress: progress.slice(0, 2),
    cancelled: await errorOf(call(long, { duration: 0.6, steps: 2 }, stop)),
    sampled: await call('trigger-sampling-request', { prompt: 'Hello' }),
    elicited: await call('trigger-elicitation-request'),
    roots: await call('get-roots-list'),
    tasks: await tasks,
    asked,
    logs: [...new Set(logs())],
    ping: await client.ping(),
  };
}

function folderWith(text: string) {
  const folder = join(realpathSync(scratch()), 'root');
  mkdirSync(folder);
  writeFileSync(join(folder, 'note.txt'), text);
  return folder;
}

describe.each(SDKS)(
  'SDK $name gets the same directly, through the gateway and through the library',
  (sdk) => {
    test('from server-everything', async () => {
      const outcome = await compare(sdk, everything);
      expect(outcome).toMatchObject({
        update: { uri: outcome.resources[0].uri },
        completion: { completion: { values: ['Sales', 'Support'] } },
        progress: [{ progress: 1 }, { progress: 2 }],
        cancelled: { message: expect.stringContaining('Enough') },
        tasks: { cancelled: 'cancelled', listed: 2, status: 'completed' },
        asked: { sampling: {}, elicitation: {} },
      });
      expect(textOf(outcome.sampled)).toContain('Sampled');
      expect(JSON.stringify(outcome.elicited)).toContain('Typed');
      expect(textOf(outcome.roots)).toContain('file:///second');
      expect(textOf(outcome.tasks)).toContain('tides (historical)');
      expect(outcome.logs.join()).toMatch(/Received Subscribe/);
      expect(outcome.logs.join()).not.toMatch(/Received Unsubscribe/);
    });

    test('from server-filesystem, with roots', async () => {
      const folders = [folderWith('first'), folderWith('second')];
      const outcome = await compare(sdk, async (connect) => {
        let root = folders[0];
        const { client, call } = await connect(realServer('filesystem'), {
          capabilities: { roots: { listChanged: true } },
          answers: { 'roots/list': () => ({ roots: [{ uri: pathToFileURL(root).href }] }) },
        });
        const readBoth = async () => {
          await expect.poll(async () => textOf(await call('list_allowed_directories'))).toContain(root);
          return Promise.all(
            folders.map((folder) => call('read_text_file', { path: join(folder, 'note.txt') })),
          );
        };
        const before = await readBoth();
        root = folders[1];
        await client.sendRootsListChanged();
        return { before, after: await readBoth(), tools: await client.listTools() };
      });
      expect(outcome.before.map(textOf)).toEqual(['first', expect.stringContaining('Access denied')]);
      expect(outcome.after.map(textOf)).toEqual([expect.stringContaining('Access denied'), 'second']);
    });

    test('from server-memory', async () => {
      const entities = [{ name: 'Pier', entityType: 'place', observations: ['Is long'] }];
      const outcome = await compare(sdk, async (connect) => {
        const env = { MEMORY_FILE_PATH: join(scratch(), 'memory.jsonl') };
        const { client, call, errors } = await connect(realServer('memory', env));
        return {
          tools: await client.listTools(),
          created: await call('create_entities', { entities }),
          found: await call('search_nodes', { query: 'long' }),
          errors,
        };
      });
      expect(outcome.found.structuredContent.entities).toEqual(entities);
    });
  },
);
