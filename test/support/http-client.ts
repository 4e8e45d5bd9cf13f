import { type HttpOptions, Reply } from './http.js';

type Headers = HttpOptions['headers'];

export const rpc = (id, method, params?) => ({ jsonrpc: '2.0', id, method, params });
export const toolCall = (id, name, args = {}, progressToken?) =>
  rpc(id, 'tools/call', {
    name,
    arguments: args,
    _meta: progressToken === undefined ? undefined : { progressToken },
  });
export const initialize = (params = {}) =>
  rpc(0, 'initialize', {
    protocolVersion: '2025-11-25',
    capabilities: { elicitation: {} },
    clientInfo: { name: 'test', version: '1.0.0' },
    ...params,
  });

/** A Streamable HTTP client that does nothing by itself: no GET, no retry, no DELETE. */
export class HttpClient {
  sessionId: string | undefined;
  private nextId = 1;

  constructor(
    readonly url: string,
    private readonly token: string | undefined,
  ) {}

  get headers(): Record<string, string | undefined> {
    return {
      Accept: 'application/json, text/event-stream',
      'Content-Type': 'application/json',
      Authorization: this.token && `Bearer ${this.token}`,
      'Mcp-Session-Id': this.sessionId,
    };
  }

  send({ headers, ...rest }: HttpOptions): Reply {
    return new Reply(this.url, { ...rest, headers: { ...this.headers, ...headers } });
  }

  /** Text is sent as it is. */
  post(body: object | string, headers?: Headers): Reply {
    return this.send({
      method: 'POST',
      headers,
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  }

  async handshake(params?: object): Promise<this> {
    const reply = this.post(initialize(params));
    const { error } = await reply.answer();
    if (error) throw new Error(error.message);
    this.sessionId = reply.headers['mcp-session-id'] as string;
    await this.notify('notifications/initialized');
    return this;
  }

  /** Resolves with the whole JSON-RPC response. */
  request(method: string, params?: object) {
    return this.post(rpc(this.nextId++, method, params)).answer();
  }

  notify(method: string, params?: object): Promise<Reply> {
    return this.post({ jsonrpc: '2.0', method, params }).done;
  }

  respond(question: { id: unknown }, result: object): Promise<Reply> {
    return this.post({ jsonrpc: '2.0', id: question.id, result }).done;
  }

  /** Starts a tool call, and leaves its response to the caller. */
  start(tool: string, args?: object, progressToken?: unknown): Reply {
    return this.post(toolCall(this.nextId++, tool, args, progressToken));
  }

  /** Resolves with the tool's result, or rejects with the fields of the JSON-RPC error. */
  async call(tool: string, args?: object) {
    const reply = await this.start(tool, args).done;
    const { result, error } = reply.messages.at(-1) ?? {
      error: { message: `HTTP ${reply.status}, no answer` },
    };
    if (error) throw Object.assign(new Error(), error);
    return result;
  }

  /** Opens the main stream, or resumes the one that `lastEventId` names. */
  listen(lastEventId?: string): Promise<Reply> {
    return this.send({ headers: { 'Last-Event-ID': lastEventId } }).begun;
  }

  delete(): Promise<Reply> {
    return this.send({ method: 'DELETE' }).done;
  }
}
