import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { socketPath } from '../config/sockets.js';
import { MoorageError, messageOf } from '../errors.js';
import type { Refusal } from '../gateway/operator/contract.js';
import { operatorToken } from '../gateway/token.js';

export interface DaemonOptions {
  /** A gateway other than this user's daemon. */
  readonly url?: string | undefined;
}

/** Resolves once the response has begun, whatever its status. */
export async function send(
  { url }: DaemonOptions,
  method: string,
  path: string,
  { headers, body }: { headers?: Record<string, string>; body?: string } = {},
): Promise<IncomingMessage> {
  const target = URL.parse(path, url ?? 'http://localhost');
  if (!target || !/^https?:$/.test(target.protocol)) {
    throw new MoorageError('INVALID_ARGUMENT', '--url must look like http://HOST:PORT');
  }
  const way = url
    ? { headers: { ...headers, Authorization: `Bearer ${operatorToken()}` } }
    : { headers: { ...headers }, socketPath: socketPath('api') };
  const request = (target.protocol === 'https:' ? httpsRequest : httpRequest)(target, {
    ...way,
    method,
    agent: false,
  });
  try {
    const [response] = await once(request.end(body), 'response');
    return response;
  } catch (cause) {
    const message = url
      ? `Cannot reach ${target.origin}: ${messageOf(cause)}`
      : 'No daemon is running. "moorage serve" or a client\'s "moorage connect" starts one';
    throw new MoorageError('UNREACHABLE', message, { cause });
  }
}

/** Calls the operator API. A refusal is thrown, in the gateway's words. */
export async function api<Result>(options: DaemonOptions, method: string, path: string): Promise<Result> {
  const response = await send(options, method, `/api${path}`);
  const { statusCode = 0, headers } = response;
  const body = await text(response).catch((cause: unknown) => {
    throw new MoorageError('UNREACHABLE', 'The daemon stopped before it answered', { cause });
  });
  if (statusCode === 204) return undefined as Result;
  if (!headers['content-type']?.startsWith('application/json')) {
    throw new MoorageError(
      'HTTP_ERROR',
      `That is no Moorage gateway: it answered HTTP ${statusCode} without JSON`,
    );
  }
  if (statusCode === 200) return JSON.parse(body);
  const code = statusCode === 400 || statusCode === 404 ? 'INVALID_ARGUMENT' : 'HTTP_ERROR';
  throw new MoorageError(code, (JSON.parse(body) as Partial<Refusal>).error?.message ?? `HTTP ${statusCode}`);
}
