// A legacy stdio server whose lists and habits come from the JSON file that STATE names, read once at start.
// RECORD=FILE appends each line that it receives, after its pid.
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const state = JSON.parse(readFileSync(process.env.STATE, 'utf8'));
const { tools = ['look'], pageSize = 100, asksForRoots, lateTool, rawTool, description } = state;
// With `lockFile`, only one runs at a time, and it is slow to exit.
if (state.lockFile) writeFileSync(state.lockFile, '', { flag: 'wx' });
const seen = { pid: process.pid };

const write = (line) => process.stdout.write(`${line}\n`);
const send = (message) => write(JSON.stringify({ jsonrpc: '2.0', ...message }));

function add(name) {
  tools.push(name);
  send({ method: 'notifications/tools/list_changed' });
}

function takeRoots(roots) {
  seen.roots = roots;
  if (state.toolPerRoot) tools.push(...roots.map(({ name }) => `in-${name}`));
}

const methods = {
  initialize({ protocolVersion, capabilities, clientInfo }) {
    seen.client = clientInfo.name;
    if (capabilities.sampling) tools.push('sample');
    if (state.toolPerClient) tools.push(`for-${clientInfo.name}`);
    return {
      protocolVersion,
      capabilities: { tools: { listChanged: true }, logging: {} },
      serverInfo: { name: 'listed', version: '1' },
    };
  },
  ping: () => ({}),
  'logging/setLevel'({ level }) {
    seen.level = level;
    return {};
  },
  /** A cursor is good only in the process that made it. */
  'tools/list'({ cursor = `${process.pid}:0` }) {
    const [pid, start] = cursor.split(':').map(Number);
    const end = start + pageSize;
    if (pid !== process.pid) return undefined;
    return {
      tools: tools.slice(start, end).map((name) => ({ name, description, inputSchema: { type: 'object' } })),
      nextCursor: end < tools.length ? `${pid}:${end}` : undefined,
    };
  },
  'tools/call'({ arguments: args = {} }) {
    if (args.add) add(args.add);
    return { content: [{ type: 'text', text: JSON.stringify(seen) }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(process.env.RECORD, `${process.pid} ${line}\n`);
  const { id, method, params = {}, result } = JSON.parse(line);
  if (id === 'roots') {
    takeRoots(result.roots);
  } else if (method === 'notifications/initialized') {
    if (asksForRoots) send({ id: 'roots', method: 'roots/list' });
    if (lateTool) setTimeout(add, 200, lateTool);
  } else if (method === 'tools/list' && rawTool) {
    write(`{"jsonrpc":"2.0","id":${id},"result":{"tools":[${rawTool}]}}`);
  } else if (id !== undefined) {
    const answer = methods[method]?.(params);
    send(answer ? { id, result: answer } : { id, error: { code: -32601, message: 'Method not found' } });
  }
}
if (state.lockFile) {
  process.on('SIGTERM', () => {});
  await sleep(800);
  rmSync(state.lockFile);
}
process.exit(0);
