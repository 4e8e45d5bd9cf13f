import { type Era, META, MODERN_VERSION } from '../servers.js';
import { now, sleep } from '../time.js';
import type { JournalWriter } from './journal.js';
import {
  payloadIn,
  type Receipt,
  SCRIPTED_ERROR,
  type Script,
  type ServerFault,
  UNKNOWN_METHOD,
  withPayload,
} from './script.js';

/** The way back for one request. */
export interface Reply {
  send(message: string): void;
  respond(message: string): void;
  /** The faults that the transport has to act out. One that gives `true` leaves the call without an answer. */
  readonly faults: Partial<Record<ServerFault, (script: Script) => unknown>>;
}

interface Answer {
  readonly content?: { readonly n: number };
}

interface Incoming {
  readonly id?: number | string;
  readonly method?: string;
  readonly result?: Answer;
  readonly error?: { readonly message: string };
  readonly params?: {
    readonly protocolVersion?: string;
    readonly notifications?: object;
    readonly arguments?: Script;
    readonly inputResponses?: { readonly who?: Answer };
    readonly _meta?: Record<string, unknown>;
  };
}

const TOOLS = [
  { name: 'read', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } },
  { name: 'write', inputSchema: { type: 'object' } },
];
const OFFER = { capabilities: { tools: {}, logging: {} } };
const SERVER_INFO = { name: 'chaos', version: '1.0.0' };
const CACHE_HINTS = { ttlMs: 60_000, cacheScope: 'public' };
const FLOOD_PADDING = ' '.repeat(10_000);

const encode = (message: object): string => JSON.stringify({ jsonrpc: '2.0', ...message });

const questionOf = ({ client, n }: Script): object => ({
  method: 'elicitation/create',
  params: {
    message: `${client} ${n}`,
    requestedSchema: { type: 'object', properties: { n: { type: 'number' } } },
  },
});

/** The protocol side of one process or remote session. It ignores cancellations, as a server may. */
export class Peer {
  readonly #asked = new Map<unknown, (answer: Receipt['answer']) => void>();
  #questions = 0;
  #firstTenant: string | undefined;

  constructor(
    readonly name: string,
    readonly eras: readonly Era[],
    readonly journal: JournalWriter,
  ) {}

  /** False if the message is not a request. */
  receive(text: string, reply: Reply): boolean {
    const message: Incoming = JSON.parse(text);
    const { id, method, params, result, error } = message;
    if (method === undefined) this.#asked.get(id)?.(result?.content?.n ?? `${error?.message}`);
    if (method === undefined || id === undefined) return false;
    const era = params?._meta?.[`${META}protocolVersion`] ? 'modern' : 'legacy';
    if (!this.eras.includes(era)) {
      const data = { supported: [MODERN_VERSION] };
      const refusal = era === 'modern' ? { code: -32601 } : { code: -32022, data };
      reply.respond(encode({ id, error: { message: 'Wrong era', ...refusal } }));
    } else if (method === 'tools/call' || method === UNKNOWN_METHOD) {
      void this.#call(message, era, payloadIn(text), reply);
    } else {
      this.#control(message, era, reply);
    }
    return true;
  }

  /** No answer can arrive any more. */
  giveUpQuestions(): void {
    for (const settle of this.#asked.values()) settle('The session was forgotten');
  }

  #control({ id, method, params }: Incoming, era: Era, reply: Reply): void {
    if (method === 'subscriptions/listen') {
      const acknowledged = { notifications: params?.notifications, _meta: { [`${META}subscriptionId`]: id } };
      reply.send(encode({ method: 'notifications/subscriptions/acknowledged', params: acknowledged }));
      return;
    }
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, serverInfo: SERVER_INFO, ...OFFER },
      'server/discover': { supportedVersions: [MODERN_VERSION], ...OFFER },
      'tools/list': { tools: TOOLS },
      'logging/setLevel': {},
      ping: {},
    }[method as string];
    const stamp = era === 'modern' && { resultType: 'complete', ...CACHE_HINTS };
    const error = { code: -32601, message: 'Method not found' };
    reply.respond(encode(result ? { id, result: { ...result, ...stamp } } : { id, error }));
  }

  async #call({ id, params }: Incoming, era: Era, payload: string, reply: Reply): Promise<void> {
    const script = params?.arguments as Script;
    const { n, act, client, tenant, ms, steps } = script;
    let answer: Receipt['answer'] = params?.inputResponses?.who?.content?.n;
    if (act === 'ask' && era === 'modern' && !params?.inputResponses) {
      const result = { resultType: 'input_required', inputRequests: { who: questionOf(script) } };
      return reply.respond(encode({ id, result }));
    }

    this.#firstTenant ??= tenant;
    this.journal.write({ n, act, at: now(), peer: this.name, firstTenant: this.#firstTenant });
    if (act === 'hang' || reply.faults[act as ServerFault]?.(script) === true) return;
    if (act === 'slow') await sleep(ms, undefined, { ref: false });
    const progressToken = params?._meta?.progressToken;
    const message = act === 'flood' ? `${n}${FLOOD_PADDING}` : `${n}`;
    for (let progress = 1; progress <= steps; progress++)
      reply.send(encode({ method: 'notifications/progress', params: { progressToken, progress, message } }));
    if (act === 'log' || act === 'slow')
      reply.send(encode({ method: 'notifications/message', params: { level: 'info', data: { client } } }));
    if (act === 'ask' && era === 'legacy') answer = await this.#ask(script, reply);

    const receipt = withPayload({ n, answer } satisfies Receipt, payload);
    const stamp = era === 'modern' ? '"resultType":"complete",' : '';
    const body =
      act === 'error'
        ? `"error":{"code":${SCRIPTED_ERROR},"message":"As scripted","data":${receipt}}`
        : `"result":{${stamp}"content":[],"structuredContent":${receipt},"x-unknown":${n}}`;
    // Moorage looks for the id at both ends of a line.
    const head = `"jsonrpc":"2.0","id":${JSON.stringify(id)}`;
    reply.respond(n % 2 ? `{${head},${body}}` : `{${body},${head}}`);
  }

  #ask(script: Script, reply: Reply): Promise<Receipt['answer']> {
    const id = ++this.#questions;
    return new Promise<Receipt['answer']>((resolve) => {
      this.#asked.set(id, resolve);
      reply.send(encode({ id, ...questionOf(script) }));
    }).finally(() => this.#asked.delete(id));
  }
}
