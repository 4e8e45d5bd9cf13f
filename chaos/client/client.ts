import type { Call, Identity, Outcome, Story } from '../oracle/facts.js';
import type { Oracle } from '../oracle/oracle.js';
import { payloadIn, type Receipt, SCRIPTED_ERROR, withPayload } from '../server/script.js';
import { META, MODERN_VERSION } from '../servers.js';
import { now } from '../time.js';
import type { Ear, Id, Wire } from './wire.js';

interface Question {
  readonly params: { readonly message: string };
}

interface Incoming {
  readonly id?: Id;
  readonly method?: string;
  readonly params?: {
    readonly message: string;
    readonly progressToken: Id;
    readonly progress: number;
    readonly logger?: string;
    readonly data: string & { readonly client?: string };
  };
  readonly result?: {
    readonly structuredContent?: Receipt;
    readonly 'x-unknown'?: number;
    readonly inputRequests?: Record<string, Question>;
    readonly requestState?: string;
  };
  readonly error?: {
    readonly code: number;
    readonly message: string;
    readonly data?: Receipt & { readonly code?: string; readonly outcome?: string };
  };
}

export interface Open {
  readonly call: Call;
  readonly payload: string;
  readonly done: Promise<void>;
  id: Id;
  lastProgress: number;
  resolve(): void;
}

const CAPABILITIES = { elicitation: {} };
const CLIENT_INFO = { name: 'chaos', version: '1.0.0' };
const MODERN_META = {
  [`${META}protocolVersion`]: MODERN_VERSION,
  [`${META}clientCapabilities`]: CAPABILITIES,
  [`${META}clientInfo`]: CLIENT_INFO,
  [`${META}logLevel`]: 'info',
};
const ENDS_SESSION = new Set(['BROKEN', 'GONE']);

/** Speaks MCP over any wire, gives each call one outcome, and reports at once what it should never have heard. */
export class Client implements Ear {
  readonly wire: Wire;
  /** Whether its session or its gateway is gone. */
  isOver = false;
  readonly #calls: Call[] = [];
  readonly #open = new Map<Id, Open>();
  /** The numbers of calls that ended without an answer, and may still get one. */
  readonly #givenUp = new Map<Id, number>();
  #ids = 0;
  #toldLost = 0;

  constructor(
    readonly who: Identity,
    readonly oracle: Oracle,
    wireFor: (ear: Ear) => Wire,
  ) {
    this.wire = wireFor(this);
  }

  get story(): Story {
    return { who: this.who, calls: this.#calls, toldLost: this.#toldLost };
  }

  get openCalls(): Call[] {
    return [...this.#open.values()].map(({ call }) => call);
  }

  async open(): Promise<void> {
    const { who, wire } = this;
    const opening = this.#begin({ method: 'open', act: 'echo', ms: 0, steps: 0 }, '');
    await wire.open?.();
    if (this.isOver) return;
    if (who.era === 'legacy' && who.front !== 'library-call') {
      const { id } = opening;
      const params = { protocolVersion: '2025-11-25', capabilities: CAPABILITIES, clientInfo: CLIENT_INFO };
      wire.send({ id, text: JSON.stringify({ jsonrpc: '2.0', id, method: 'initialize', params }) });
      await opening.done;
      this.isOver ||= opening.call.outcome?.kind !== 'result';
      if (this.isOver) return;
      this.#tell({ method: 'notifications/initialized' });
    } else {
      this.#settle(opening, { kind: 'result' });
    }
    await wire.listen?.();
  }

  call(fields: Pick<Call, 'method' | 'act' | 'ms' | 'steps'>, payload: string): Open {
    const open = this.#begin(fields, payload);
    if (this.isOver) this.#giveUp(open, { kind: 'abandoned' });
    else this.#send(open, {});
    return open;
  }

  cancel(open: Open): void {
    if (open.call.outcome) return;
    this.#giveUp(open, { kind: 'cancelled' });
    if (this.wire.cancel) this.wire.cancel(open.id);
    else this.#tell({ method: 'notifications/cancelled', params: { requestId: open.id } });
  }

  vanish(): void {
    this.isOver = true;
    for (const open of this.#open.values()) this.#giveUp(open, { kind: 'abandoned' });
    this.wire.vanish();
  }

  toldLost(events: number): void {
    this.#toldLost += events;
  }

  broke(id: Id | undefined, code: string, message: string): void {
    this.isOver ||= id === undefined;
    for (const open of id === undefined ? this.#open.values() : [this.#open.get(id)]) {
      if (!open) continue;
      this.isOver ||= ENDS_SESSION.has(code);
      this.#giveUp(open, { kind: 'failed', code, isNotSent: false, message });
    }
  }

  hear(text: string): void {
    const message: Incoming = JSON.parse(text);
    const { id, method, params } = message;
    if (method === undefined) this.#response(message, text);
    else if (!params) return;
    else if (method === 'notifications/progress') this.#progress(params, text);
    else if (method === 'elicitation/create') this.#tell({ id, result: this.#answer({ params }) });
    else if (method !== 'notifications/message') return;
    else if (params.logger === 'moorage') this.toldLost(Number.parseInt(params.data, 10) || 0);
    else if (params.data.client !== this.who.name) this.#crossed("another's log line", text);
  }

  #begin(fields: Pick<Call, 'method' | 'act' | 'ms' | 'steps'>, payload: string): Open {
    const call = this.oracle.begin({ who: this.who, ...fields });
    let resolve = (): void => {};
    const done = new Promise<void>((settle) => {
      resolve = settle;
    });
    const open = { call, payload, done, resolve, id: this.#nextId(), lastProgress: 0 };
    this.#calls.push(call);
    this.#open.set(open.id, open);
    return open;
  }

  /** 0, "0", 1, "1" and so on, for every client. A request's progress token is its id. */
  #nextId(): Id {
    const count = this.#ids++;
    return count % 2 ? `${count >> 1}` : count >> 1;
  }

  #send({ call, id, payload }: Open, retry: object): void {
    const { n, act, client, tenant, ms, steps, method, who } = call;
    const name = who.isMerged ? `${who.server.name}__${who.tool}` : who.tool;
    const _meta = { ...(who.era === 'modern' && MODERN_META), ...(steps > 0 && { progressToken: id }) };
    const head = JSON.stringify({ jsonrpc: '2.0', id, method, params: { name, _meta, ...retry } }).slice(
      0,
      -2,
    );
    const text = `${head},"arguments":${withPayload({ n, act, client, tenant, ms, steps }, payload)}}}`;
    this.wire.send({ id, method, text, tool: method === 'tools/call' ? name : undefined });
  }

  #tell(message: object): void {
    this.wire.send({ text: JSON.stringify({ jsonrpc: '2.0', ...message }) });
  }

  #response({ id = '', result, error }: Incoming, text: string): void {
    const open = this.#open.get(id);
    const receipt = error?.code === SCRIPTED_ERROR ? error.data : result?.structuredContent;
    if (!open) {
      const n = this.#givenUp.get(id);
      this.#givenUp.delete(id);
      if (n === undefined || (receipt && receipt.n !== n)) this.#crossed('an answer to no open call', text);
    } else if (error && !receipt) {
      const { code = `${error.code}`, outcome } = error.data ?? {};
      this.#settle(open, { kind: 'failed', code, isNotSent: outcome === 'not-sent', message: error.message });
    } else if (result?.inputRequests) {
      const answers = Object.entries(result.inputRequests).map(([key, asked]) => [key, this.#answer(asked)]);
      this.#open.delete(id);
      open.id = this.#nextId();
      this.#open.set(open.id, open);
      this.#send(open, { inputResponses: Object.fromEntries(answers), requestState: result.requestState });
    } else {
      this.#settle(open, { kind: error ? 'error' : 'result' });
      if (open.call.method !== 'open') this.#check(open, receipt, result, text);
    }
  }

  #check(
    { call, payload }: Open,
    receipt: Receipt | undefined,
    result: Incoming['result'],
    text: string,
  ): void {
    const { n, answer = n } = receipt ?? {};
    if (typeof answer === 'string') call.refusal = answer;
    if (n !== call.n || (!call.refusal && answer !== n)) this.#crossed("another call's answer", text, call);
    else if (payloadIn(text) !== payload || (result && result['x-unknown'] !== n))
      this.oracle.breach(6, `${payload.slice(0, 200)} came back in ${text.slice(0, 400)}`, call);
  }

  #progress({ progressToken, progress, message }: NonNullable<Incoming['params']>, text: string): void {
    const open = this.#open.get(progressToken);
    const n = open?.call.n ?? this.#givenUp.get(progressToken);
    if (n !== Number.parseInt(message, 10)) {
      this.#crossed('the progress of no open call', text);
    } else if (open) {
      if (progress <= open.lastProgress)
        this.oracle.breach(6, 'Progress came twice, or out of order', open.call);
      open.lastProgress = progress;
      open.call.heard++;
    }
  }

  #answer({ params }: Question): object {
    const [client, n] = params.message.split(' ');
    if (client !== this.who.name) this.#crossed("another's question", params.message);
    return { action: 'accept', content: { n: Number(n) } };
  }

  #crossed(what: string, text: string, call = this.#calls.at(-1) as Call): void {
    this.oracle.breach(3, `A client got ${what}, ${text.slice(0, 300).trim()}`, call);
  }

  #giveUp(open: Open, outcome: Outcome): void {
    this.#givenUp.set(open.id, open.call.n);
    this.#settle(open, outcome);
  }

  #settle({ call, id, resolve }: Open, outcome: Outcome): void {
    this.#open.delete(id);
    call.outcome = outcome;
    call.endedAt = now();
    resolve();
  }
}
