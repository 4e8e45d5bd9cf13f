import type { Progress } from '@modelcontextprotocol/client';
import { MoorageError, messageOf, ServerError } from '../errors.js';
import { guarded } from '../events.js';
import { request } from '../message/build.js';
import { isObject, type JsonObject, objectIn } from '../message/json.js';
import type { Message } from '../message/message.js';
import { rpcErrorOf } from '../message/read.js';
import type { Caller, Cancellable, Question } from '../routing/channel.js';
import type { Route } from '../routing/route.js';
import type { ServerConnection } from '../routing/work.js';
import { cancelled, onAbort } from './abort.js';
import { refuseUnknownOptions, signalOf, timeoutOf } from './arguments.js';
import type { Params, RequestOptions } from './types.js';

function encode(method: string, params: Params | undefined, wantsProgress: boolean): Message {
  if (typeof method !== 'string' || (params !== undefined && !isObject(params))) {
    throw new MoorageError(
      'INVALID_ARGUMENT',
      'A request needs a method name and, if it has params, an object',
    );
  }
  if (method === 'tools/call' && typeof params?.name !== 'string')
    throw new MoorageError(
      'INVALID_ARGUMENT',
      "A tool's name must be a string: callTool(server, name, args)",
    );
  try {
    return request(
      method,
      wantsProgress ? { ...params, _meta: { ...objectIn(params?._meta), progressToken: 0 } } : params,
    );
  } catch (cause) {
    throw new MoorageError('INVALID_ARGUMENT', `The params cannot be sent as JSON: ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** One request as a promise. */
class LibraryCall implements Caller {
  readonly timeout: number | undefined;
  private stopListening: (() => void) | undefined;
  private settled = false;

  constructor(
    private readonly route: Route,
    private readonly options: RequestOptions,
    private readonly resolve: (result: JsonObject) => void,
    private readonly reject: (error: MoorageError) => void,
  ) {
    refuseUnknownOptions(options);
    this.timeout = timeoutOf(options);
  }

  send(method: string, params: Params | undefined, pinned: ServerConnection | undefined): void {
    const signal = signalOf(this.options);
    const message = encode(method, params, this.options.onProgress !== undefined);
    if (signal?.aborted) throw cancelled(signal, 'not-sent');
    const call = this.route.request(message, this, pinned);
    if (signal && !this.settled) this.stopListening = onAbort(signal, () => this.abort(call, signal));
  }

  answer(response: Message): void {
    let json: JsonObject;
    try {
      json = response.json;
    } catch (cause) {
      const message = `Server "${this.route.server.name}" answered with something that is not JSON`;
      this.fail(new MoorageError('BAD_RESPONSE', message, { outcome: 'answered', cause }));
      return;
    }
    if (response.kind === 'error') {
      this.fail(new ServerError(rpcErrorOf(response)));
      return;
    }
    this.settle();
    this.resolve(json.result as JsonObject);
  }

  fail(error: MoorageError): void {
    this.settle();
    this.reject(error);
  }

  notification(message: Message): void {
    if (message.method !== 'notifications/progress') {
      this.route.audience.notification(message);
      return;
    }
    const { progressToken: _token, ...progress } = message.params;
    guarded(() => this.options.onProgress?.(progress as Progress));
  }

  question(question: Question): void {
    this.route.audience.question(question);
  }

  private abort(call: Cancellable, signal: AbortSignal): void {
    const wasSent = call.cancel(messageOf(signal.reason));
    this.fail(cancelled(signal, wasSent ? 'unknown' : 'not-sent'));
  }

  private settle(): void {
    this.settled = true;
    this.stopListening?.();
  }
}

/** Sends one request on `route`, and on `pinned` if given. Every failure is a rejection. */
export function sendRequest(
  route: Route,
  method: string,
  params: Params | undefined,
  options: RequestOptions,
  pinned?: ServerConnection,
): Promise<JsonObject> {
  return new Promise((resolve, reject) => {
    try {
      new LibraryCall(route, options, resolve, reject).send(method, params, pinned);
    } finally {
      route.checkVacant();
    }
  });
}
