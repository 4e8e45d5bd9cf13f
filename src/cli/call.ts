import { text } from 'node:stream/consumers';
import { MoorageError, messageOf, RPC_CODES } from '../errors.js';
import { methodNotFound, notification, request } from '../message/build.js';
import { type Bytes, encodeJson, toBytes, toText } from '../message/bytes.js';
import { rawAt } from '../message/edit.js';
import { LATEST_LEGACY_VERSION } from '../message/era.js';
import { isObject, objectIn } from '../message/json.js';
import type { Message } from '../message/message.js';
import { allPages } from '../message/pages.js';
import { readMessage, rpcErrorOf } from '../message/read.js';
import { VERSION } from '../version.js';
import { type Line, lineByHttp, lineBySocket } from './call-lines.js';
import type { DaemonOptions } from './daemon-api.js';
import { printLines, table } from './terminal.js';

export interface CallOptions extends DaemonOptions {
  readonly config?: readonly string[];
  readonly json?: boolean;
}

/** The JSON is passed on as typed, so that a 64-bit integer keeps its digits. */
function toolCall(tool: string, json: string): Message {
  try {
    if (!isObject(JSON.parse(json))) throw new Error('it is not an object');
    const params = `{"name":${encodeJson(tool)},"arguments":${toBytes(json)},"_meta":{"progressToken":0}}`;
    return readMessage(`{"jsonrpc":"2.0","id":0,"method":"tools/call","params":${params}}` as Bytes);
  } catch (error) {
    throw new MoorageError(
      'INVALID_ARGUMENT',
      `ARGUMENTS must be a JSON object, such as '{"path":"."}': ${messageOf(error)}`,
    );
  }
}

function showProgress({ method, params }: Message): void {
  if (method !== 'notifications/progress') return;
  const { progress, total, message } = params;
  printLines(
    [`[${progress}${total === undefined ? '' : `/${total}`}] ${message ?? ''}`.trimEnd()],
    process.stderr,
  );
}

function showResult(response: Message, asJson: boolean): void {
  const { content, isError } = response.result;
  const parts = Array.isArray(content) ? content.map(objectIn) : [];
  const isText = !asJson && parts.length > 0 && parts.every(({ type }) => type === 'text');
  const output = isText ? parts.map((part) => part.text).join('\n') : toText(rawAt(response, ['result']));
  if (process.stdout.isTTY) printLines(output.split('\n'));
  else process.stdout.write(`${output}\n`);
  if (isError) process.exitCode = 1;
}

async function ask(line: Line, message: Message): Promise<Message> {
  const response = await line.request(message, (heard) => {
    if (heard.kind !== 'request') return showProgress(heard);
    printLines([`The server asked for ${heard.method}, which "moorage call" cannot answer`], process.stderr);
    // If this cannot be sent, the request fails too.
    line.notify(methodNotFound(heard.method).withId(heard.id)).catch(() => {});
  });
  if (response.kind !== 'error') return response;
  const { code, message: reason } = rpcErrorOf(response);
  throw new MoorageError(code === RPC_CODES.UNKNOWN_SERVER ? 'UNKNOWN_SERVER' : 'SERVER_ERROR', reason);
}

async function listTools(line: Line, asJson: boolean): Promise<void> {
  const tools = await allPages(
    'tools',
    async (params) => (await ask(line, request('tools/list', params))).result,
  );
  const rows = tools
    .map(objectIn)
    .map(({ name, description }) => [`${name}`, `${description ?? ''}`.split('\n')[0] as string]);
  printLines(asJson ? [JSON.stringify(tools)] : table(rows));
}

export async function call(
  server: string,
  tool: string | undefined,
  json = '{}',
  options: CallOptions,
): Promise<void> {
  const message =
    tool === undefined ? undefined : toolCall(tool, json === '-' ? await text(process.stdin) : json);
  const line = options.url ? lineByHttp(options, server) : await lineBySocket(server, options.config ?? []);
  // Closing the line cancels the call.
  process.once('SIGINT', () => line.close().finally(() => process.exit(130)));
  try {
    const clientInfo = { name: 'moorage call', version: VERSION };
    await ask(
      line,
      request('initialize', { protocolVersion: LATEST_LEGACY_VERSION, capabilities: {}, clientInfo }),
    );
    await line.notify(notification('notifications/initialized'));
    if (message) showResult(await ask(line, message), options.json ?? false);
    else await listTools(line, options.json ?? false);
  } finally {
    await line.close();
  }
}
