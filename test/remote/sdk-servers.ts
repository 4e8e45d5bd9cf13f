import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { getRequestListener } from '@hono/node-server';
import { Server as ServerV1 } from '@modelcontextprotocol/sdk/server/index.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, inputRequired, Server as ServerV2 } from '@modelcontextprotocol/server';
import { listen, said } from './scripted.js';

const INFO = { name: 'sdk', version: '1.0.0' };
const OPTIONS = { capabilities: { tools: {} } };
const TOOLS = ['work', 'hang', 'ask'].map((name) => ({ name, inputSchema: { type: 'object' } }));
const QUESTION = {
  message: 'Who?',
  requestedSchema: { type: 'object', properties: { name: { type: 'string' } } },
};

/** The tools of every SDK server. `log` records what became of `hang`. */
async function run({ name, arguments: args }, { log, signal, notify, progressToken }) {
  if (progressToken !== undefined) {
    await notify({ method: 'notifications/progress', params: { progressToken, progress: 1 } });
  }
  if (name === 'hang') {
    log.push('started');
    await once(signal, 'abort');
    log.push('cancelled');
  }
  return said(args?.text ?? 'done');
}

function legacyServer(log) {
  const server = new ServerV1(INFO, OPTIONS);
  server.fallbackRequestHandler = async ({ method, params }, extra) => {
    if (method === 'tools/list') return { tools: TOOLS };
    if (params.name === 'ask') {
      const answer = await server.elicitInput(QUESTION, { relatedRequestId: extra.requestId });
      return said(answer.content.name);
    }
    return run(params, { log, signal: extra.signal, notify: extra.sendNotification, ...params._meta });
  };
  return server;
}

function modernServer(log) {
  const server = new ServerV2(INFO, OPTIONS);
  server.setRequestHandler('tools/list', () => ({ tools: TOOLS }));
  server.setRequestHandler('tools/call', ({ params }, { mcpReq }) => {
    const { signal, notify, inputResponses, _meta } = mcpReq;
    if (params.name !== 'ask') return run(params, { log, signal, notify, ..._meta });
    return inputResponses
      ? said(inputResponses.who.content.name)
      : inputRequired({ inputRequests: { who: inputRequired.elicit(QUESTION) } });
  });
  return server;
}

async function start(handlerFor) {
  const log = [];
  const sessions = new Map();
  return { log, sessions, ...(await listen(handlerFor(log, sessions))) };
}

export const streamableServer = (options = {}) =>
  start((log, sessions) => async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => void sessions.set(opened, transport),
      onsessionclosed: (closed) => void sessions.delete(closed),
      ...options,
    });
    await legacyServer(log).connect(transport);
    await transport.handleRequest(request, response);
  });

export const oldSseServer = () =>
  start((log, sessions) => async (request, response) => {
    if (request.method === 'GET') {
      const transport = new SSEServerTransport('/messages', response);
      sessions.set(transport.sessionId, transport);
      response.on('close', () => sessions.delete(transport.sessionId));
      return legacyServer(log).connect(transport);
    }
    const transport = sessions.get(request.url.split('sessionId=')[1]);
    return transport?.handlePostMessage(request, response) ?? response.writeHead(404).end();
  });

export const modernOnlyServer = () =>
  start((log) => {
    const handler = createMcpHandler(() => modernServer(log), { legacy: 'reject' });
    return getRequestListener((request) => handler.fetch(request), { overrideGlobalObjects: false });
  });
