import { isUtf8 } from 'node:buffer';
import { RPC_CODES } from '../../errors.js';
import { type Bytes, bytesOf } from '../../message/bytes.js';
import type { Message } from '../../message/message.js';
import { InvalidMessage, readMessages } from '../../message/read.js';
import { PARSE_ERROR } from '../../message/rpc-codes.js';
import { refuseAtLimit } from '../limits/admission.js';
import { HeldBody, SMALL_BODY_BYTES } from '../limits/held-body.js';
import type { Visitor } from '../visit.js';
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
export function readBody(visitor: Visitor, maxBytes: number, use: (body: Message | Message[]) => void): void {
  readBytes(visitor, maxBytes, 'maxMessageBytes', (bytes) => {
    const body = parse(bytes);
    if (body instanceof InvalidMessage) refuse(visitor.res, 400, body.message, { rpcCode: body.rpcCode });
    else use(body);
  });
}

/** Calls `use` with a body that claims to be JSON and is UTF-8, or refuses the request and says why. */
export function readBytes(
  { req, res, account }: Visitor,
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
  let held: HeldBody | undefined;
  const discard = (): void => {
    // The rest is read and thrown away: a client that is cut off while sending never sees the answer.
    req.off('data', collect).off('end', finish).resume();
    chunks.length = 0;
    held?.release();
  };
  const hold = (): void => {
    if (!held) {
      held = new HeldBody(account);
      req.on('close', held.release);
    }
    const refusal = held.growTo(size);
    if (!refusal) return;
    discard();
    refuseAtLimit(res, refusal);
  };
  const tooLarge = (): void => {
    discard();
    refuse(res, 413, `The request is larger than ${limitName} (${maxBytes})`, {
      rpcCode: RPC_CODES.MESSAGE_TOO_LARGE,
    });
  };
  const collect = (chunk: Buffer): void => {
    size += chunk.length;
    chunks.push(chunk);
    if (size > maxBytes) tooLarge();
    else if (size > SMALL_BODY_BYTES) hold();
  };
  const finish = (): void => {
    const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, size);
    chunks.length = 0;
    held?.release();
    if (isUtf8(body)) use(bytesOf(body));
    else refuse(res, 400, 'The body is not UTF-8', { rpcCode: PARSE_ERROR });
  };
  if (Number(req.headers['content-length']) > maxBytes) tooLarge();
  else req.on('data', collect).on('end', finish);
}
