// The stdio server of the wide benchmark. Its arguments are its eras and how many tools it lists.
import { cacheable, isModern, type Request, responseTo } from '../echo/answers.js';
import type { Eras } from '../echo/handshake.js';
import { partBatcher, readLines } from '../lines.js';
import { cargoOf, keyOf, unload } from './cargo.js';
import type { CarryArguments } from './cells.js';

const [eras, toolCount] = [process.argv[2] as Eras, Number(process.argv[3])];
const send = partBatcher(process.stdout);

const toolNamed = (name: string): object => ({
  name,
  description: `Looks up the records of "${name}" that match a query, and gives them a page at a time.`,
  inputSchema: {
    type: 'object',
    properties: { query: { type: 'string', description: 'What to look for' }, limit: { type: 'integer' } },
  },
  annotations: { readOnlyHint: true },
});
const names = [...Array.from({ length: toolCount - 1 }, (_, serial) => `tool_${serial}`), 'carry'];
const tools = Buffer.from(JSON.stringify(names.map(toolNamed)));

const ending = ({ id }: Request): string => `},"jsonrpc":"2.0","id":${JSON.stringify(id)}}\n`;

function carry(request: Request, args: CarryArguments & Record<string, unknown>): void {
  const { text, up, down, progress: steps = 0 } = args;
  const progressToken = request.params._meta?.progressToken;
  for (let progress = 1; progress <= steps; progress++) {
    const params = { progressToken, progress, total: steps, message: 'Working on it' };
    send(`${JSON.stringify({ method: 'notifications/progress', params, jsonrpc: '2.0' })}\n`);
  }
  const content = JSON.stringify([
    { type: 'text', text: up && args[keyOf(up)] !== true ? 'no payload' : text },
  ]);
  send(`{"result":{${isModern(request) ? '"resultType":"complete",' : ''}"content":${content}`);
  if (down) send(`,"structuredContent":{"${keyOf(down)}":`, cargoOf(down), '}');
  send(ending(request));
}

function handle(request: Request): void {
  const { id, method, params } = request;
  if (id === undefined || method === undefined) return;
  if (method === 'tools/call' && params.name === 'carry') {
    carry(request, params.arguments as Parameters<typeof carry>[1]);
  } else if (method === 'tools/list') {
    const hints = isModern(request) ? `,${JSON.stringify(cacheable).slice(1, -1)}` : '';
    send('{"result":{"tools":', tools, hints + ending(request));
  } else {
    send(`${responseTo(request, eras)}\n`);
  }
}

readLines(process.stdin, (line) => handle(JSON.parse(unload(line).toString())));
process.stdin.on('end', () => process.exit());
