// What the test server offers, in whichever era it is asked.
import { once } from 'node:events';

export const rpcError = (code, message, data) => Object.assign(new Error(message), { code, data });
const text = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

const QUESTIONS = {
  elicitation: {
    method: 'elicitation/create',
    params: {
      message: 'Name?',
      requestedSchema: { type: 'object', properties: { name: { type: 'string' } } },
    },
  },
  sampling: { method: 'sampling/createMessage', params: { messages: [], maxTokens: 1 } },
  roots: { method: 'roots/list' },
};

/** Asks round after round, each round's questions at once, and finishes with all the answers. */
async function interview(rounds, { era, params, ask }, finish) {
  const answers = JSON.parse(params.requestState ?? '[]');
  if (era === 'legacy') {
    for (const round of rounds) answers.push(await Promise.all(round.map((kind) => ask(QUESTIONS[kind]))));
    return finish(answers);
  }
  if (params.requestState) answers.push(rounds[answers.length].map((kind) => params.inputResponses[kind]));
  const round = rounds[answers.length];
  if (!round) return finish(answers);
  const inputRequests = Object.fromEntries(round.map((kind) => [kind, QUESTIONS[kind]]));
  return { resultType: 'input_required', inputRequests, requestState: JSON.stringify(answers) };
}

/** After SIGUSR2: log lines and one step of progress, then a list change to show that they have gone out. */
async function speakOnSignal(lines, { params, notify, announce }) {
  const progressToken = params._meta?.progressToken;
  const signalled = once(process, 'SIGUSR2');
  notify('notifications/progress', { progressToken, progress: 0 });
  await signalled;
  for (let data = 1; data <= lines; data++) notify('notifications/message', { level: 'info', data });
  notify('notifications/progress', { progressToken, progress: 1 });
  announce('notifications/tools/list_changed');
}

const SCHEMAS = {
  regional: {
    inputSchema: { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } },
  },
  numbers: { outputSchema: { type: 'array', items: { type: 'number' } } },
};

export function features({ eras, name = 'main', pageSize = 100, moreTools = [], uris = [], ttlMs = 60_000 }) {
  let count = 0;
  const echo = (args, { era, params }) =>
    text({ server: name, tool: params.name, era, pid: process.pid, args });
  const tools = {
    echo,
    regional: echo,
    count: () => text(++count),
    ...(eras === 'modern' && { numbers: () => ({ content: [], structuredContent: [1, 2] }) }),
    /** Reports progress, and then runs until it is cancelled. */
    async hold(_args, { params, notify, signal }) {
      const { progressToken } = params._meta ?? {};
      if (progressToken !== undefined)
        notify('notifications/progress', { progressToken, progress: 1, total: 2 });
      await once(signal, 'abort');
    },
    async ask({ rounds = [['elicitation']], linesOnSignal, givesUpWith }, call) {
      const aside = linesOnSignal !== undefined && speakOnSignal(linesOnSignal, call);
      if (givesUpWith)
        return Promise.race([interview(rounds, call, text), aside.then(() => text('x'.repeat(givesUpWith)))]);
      return (await Promise.all([interview(rounds, call, text), aside]))[0];
    },
    log(_args, { log }) {
      for (const level of ['debug', 'error']) log(level);
      return text('logged');
    },
    announce({ method, uri }, { announce }) {
      announce(method, uri);
      return text('announced');
    },
    endListens: (_args, { endListens }) => text(endListens() ?? 'ended'),
    task(_args, { era }) {
      const task = { taskId: `${name}-task`, status: 'working', ttl: null, createdAt: '', lastUpdatedAt: '' };
      return era === 'legacy' ? { task } : { resultType: 'task', ...task };
    },
    ...Object.fromEntries(moreTools.map((tool) => [tool, echo])),
  };

  const cached = (result, { era }) =>
    era === 'modern' ? { ...result, ttlMs, cacheScope: 'public' } : result;
  const list = (key, entries) => (params, call) => {
    const start = Number(params.cursor ?? 0);
    const end = start + pageSize;
    const nextCursor = end < entries.length ? `${end}` : undefined;
    return cached({ [key]: entries.slice(start, end), nextCursor }, call);
  };
  const describe = (tool) => ({ name: tool, inputSchema: { type: 'object' }, ...SCHEMAS[tool] });

  return {
    'tools/list': list('tools', Object.keys(tools).map(describe)),
    'prompts/list': list('prompts', [{ name: 'greet' }]),
    'resources/list': list(
      'resources',
      [`${name}://readme`, ...uris].map((uri) => ({ uri, name: 'file' })),
    ),
    'resources/templates/list': list('resourceTemplates', [
      { uriTemplate: `${name}://notes/{id}`, name: 'note' },
    ]),
    'tools/call'(params, call) {
      if (!Object.hasOwn(tools, params.name)) throw rpcError(-32602, `Unknown tool: ${params.name}`);
      return tools[params.name](params.arguments ?? {}, call);
    },
    'prompts/get': ({ arguments: args }, call) =>
      interview(args?.ask ? [[args.ask]] : [], call, (answers) => ({
        messages: [{ role: 'user', content: text({ server: name, answers }).content[0] }],
      })),
    'resources/read'({ uri }, call) {
      const exists = uris.includes(uri) || uri === `unlisted://${name}` || uri.startsWith(`${name}://`);
      if (!exists) throw rpcError(call.era === 'legacy' ? -32002 : -32602, 'Resource not found', { uri });
      return cached({ contents: [{ uri, text: name }] }, call);
    },
    'completion/complete': ({ ref }) => ({ completion: { values: [name, ref.name ?? ref.uri] } }),
    'tasks/get': ({ taskId }) => ({ taskId, status: 'completed' }),
  };
}
