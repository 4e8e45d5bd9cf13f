import { isUtf8 } from 'node:buffer';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { RPC_CODES } from '../../errors.js';
import { type Bytes, bytesOf } from '../../message/bytes.js';
import type { Message } from '../../message/message.js';
import { InvalidMessage, readMessages } from '../../message/read.js';
import { PARSE_ERROR } from '../../message/rpc-codes.js';
import { refuse } from './refusal.js';

const JSON_TYPE = /^application\/json\s*(;|$)/i;

function parse(body: Bytes): Message | Message[] | InvalidMessage {
  try {
    return readMessages(body);
  } catch (error) {
    if (error instanceof InvalidMessage) return error;
    throw error;
  }
}

/** Calls `use` with the JSON-RPC message or batch in the body, or refuses the request and says why. */
export function readBody(
  req: IncomingMessage,
  res: ServerResponse,
  maxBytes: number,
  use: (body: Message | Message[]) => void,
): void {
  readBytes(req, res, maxBytes, 'maxMessageBytes', (bytes) => {
    const body = parse(bytes);
    if (body instanceof InvalidMessage) refuse(res, 400, body.message, { rpcCode: body.rpcCode });
    else use(body);
  });
}

/** Calls `use` with a body that claims to be JSON and is UTF-8, or refuses the request and says why. */
export function readBytes(
  req: IncomingMessage,
  res: ServerResponse,
  maxBytes: number,
  limitName: string,
  use: (body: Bytes) => void,
): void {
  // Requiring this type also makes a browser ask before it lets another site's page post here.
  if (!JSON_TYPE.test(req.headers['content-type'] ?? '')) {
    refuse(res, 415, 'Content-Type must be application/json');
    return;
  }
  const chunks: Buffer[] = [];
  let size = 0;
  const tooLarge = (): void => {
    // The rest is read and thrown away: a client that is cut off while sending never sees the answer.
    req.off('data', collect).off('end', finish).resume();
    chunks.length = 0;
    refuse(res, 413, `The request is larger than ${limitName} (${maxBytes})`, {
      rpcCode: RPC_CODES.MESSAGE_TOO_LARGE,
    });
  };
  const collect = (chunk: Buffer): void => {
    size += chunk.length;
    if (size > maxBytes) tooLarge();
    else chunks.push(chunk);
  };
  const finish = (): void => {
    const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, size);
    chunks.length = 0;
    if (isUtf8(body)) use(bytesOf(body));
    else refuse(res, 400, 'The body is not UTF-8', { rpcCode: PARSE_ERROR });
  };
  if (Number(req.headers['content-length']) > maxBytes) tooLarge();
  else req.on('data', collect).on('end', finish);
}
