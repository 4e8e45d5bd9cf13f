// A stdio MCP server that costs almost nothing. Its argument names the eras that it speaks.
import { writeFileSync } from 'node:fs';
import { lineBatcher, readLines } from '../lines.js';
import { echoParts, type Request, responseTo } from './answers.js';
import type { Eras } from './handshake.js';
import { type EchoArguments, type FloodArguments, paddingOf } from './tools.js';

const eras = process.argv[2] as Eras;
const { stdin, stdout } = process;
const send = lineBatcher(stdout);

function echo(request: Request, { text, padding }: EchoArguments): void {
  const [head, tail] = echoParts(request, text);
  if (padding === 0) {
    send(head + tail);
    return;
  }
  stdout.write(head);
  stdout.write(paddingOf(padding).bytes);
  stdout.write(`${tail}\n`);
}

async function flood(request: Request, args: FloodArguments): Promise<void> {
  const progressToken = request.params._meta?.progressToken;
  const message = paddingOf(args.bytesEach).text;
  for (let progress = 1; progress <= args.count; progress++) {
    const params = { progressToken, progress, message };
    const line = JSON.stringify({ method: 'notifications/progress', params, jsonrpc: '2.0' });
    await new Promise((resolve) => stdout.write(`${line}\n`, resolve));
  }
  writeFileSync(args.doneFile, '');
  echo(request, { text: args.text, padding: 0 });
}

function handle(request: Request): void {
  const { id, method, params } = request;
  if (id === undefined || method === undefined) return;
  const tool = method === 'tools/call' ? params.name : undefined;
  if (tool === 'echo') echo(request, params.arguments as EchoArguments);
  else if (tool === 'flood') void flood(request, params.arguments as FloodArguments);
  else send(responseTo(request, eras));
}

readLines(stdin, (line) => handle(JSON.parse(line.toString())));
stdin.on('end', () => process.exit());
