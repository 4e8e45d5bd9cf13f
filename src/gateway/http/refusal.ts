import type { ServerResponse } from 'node:http';
import { rpcError } from '../../message/build.js';
import type { Bytes } from '../../message/bytes.js';
import { INVALID_REQUEST } from '../../message/rpc-codes.js';

export interface RefusalDetails {
  readonly rpcCode?: number;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Turns a request down with an HTTP status and a JSON-RPC error that says why. */
export function refuse(
  res: ServerResponse,
  status: number,
  message: string,
  details: RefusalDetails = {},
): void {
  const { bytes } = rpcError({ code: details.rpcCode ?? INVALID_REQUEST, message }).withId('null' as Bytes);
  res.writeHead(status, {
    'Content-Type': 'application/json',
    'Content-Length': bytes.length,
    'X-Content-Type-Options': 'nosniff',
    ...details.headers,
  });
  res.end(bytes, 'latin1');
}
