// A stdio MCP server that costs almost nothing. It writes the id last, as the official TypeScript SDK does.
import { writeFileSync } from 'node:fs';
import { lineBatcher, readLines } from '../lines.js';
import { type EchoArguments, type FloodArguments, paddingOf } from './tools.js';

type Id = string | number;

interface Request {
  id?: Id;
  method?: string;
  params: { protocolVersion: string; name: string; arguments: unknown; _meta?: { progressToken?: Id } };
}

const { stdin, stdout } = process;
const send = lineBatcher(stdout);
const tools = ['echo', 'flood'].map((name) => ({ name, inputSchema: { type: 'object' } }));

function reply(id: Id, member: { result: object } | { error: object }): void {
  send(JSON.stringify({ ...member, jsonrpc: '2.0', id }));
}

function echo(id: Id, { text, padding }: EchoArguments): void {
  const head = `{"result":{"content":[{"type":"text","text":${JSON.stringify(text).slice(0, -1)}`;
  const tail = `"}]},"jsonrpc":"2.0","id":${JSON.stringify(id)}}`;
  if (padding === 0) {
    send(head + tail);
    return;
  }
  stdout.write(head);
  stdout.write(paddingOf(padding).bytes);
  stdout.write(`${tail}\n`);
}

async function flood(id: Id, progressToken: Id | undefined, args: FloodArguments): Promise<void> {
  const message = paddingOf(args.bytesEach).text;
  for (let progress = 1; progress <= args.count; progress++) {
    const params = { progressToken, progress, message };
    const line = JSON.stringify({ method: 'notifications/progress', params, jsonrpc: '2.0' });
    await new Promise((resolve) => stdout.write(`${line}\n`, resolve));
  }
  writeFileSync(args.doneFile, '');
  echo(id, { text: args.text, padding: 0 });
}

function handle({ id, method, params }: Request): void {
  if (id === undefined || method === undefined) return;
  if (method === 'tools/call') {
    if (params.name === 'echo') echo(id, params.arguments as EchoArguments);
    else if (params.name === 'flood')
      void flood(id, params._meta?.progressToken, params.arguments as FloodArguments);
    else reply(id, { error: { code: -32602, message: `Unknown tool: ${params.name}` } });
  } else if (method === 'initialize') {
    const serverInfo = { name: 'echo', version: '1.0.0' };
    reply(id, {
      result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo },
    });
  } else if (method === 'tools/list') {
    reply(id, { result: { tools } });
  } else if (method === 'ping') {
    reply(id, { result: {} });
  } else {
    reply(id, { error: { code: -32601, message: `Method not found: ${method}` } });
  }
}

readLines(stdin, (line) => handle(JSON.parse(line.toString())));
stdin.on('end', () => process.exit());
