// The protocol side of a test server of either era or both. It has no SDK under it, so it starts fast.
import { features, rpcError } from './features.js';

const META = 'io.modelcontextprotocol/';
const LEVELS = ['debug', 'info', 'notice', 'warning', 'error'];
const OFFERED = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

/** One client's conversation. `send` carries what belongs to no request. */
export class Peer {
  running = new Map();
  #asked = new Map();
  #nextQuestion = 1;
  #listens = new Map();
  #subscriptions = new Set();
  #level = 'debug';
  #isInitialized = false;

  constructor(options, send) {
    this.options = options;
    this.send = send;
    this.features = features(options);
  }

  /** `reply` carries what belongs to this request. */
  async receive(message, reply = this.send) {
    const { id, method, params = {} } = message;
    this.#record(message);
    if (method === undefined) return this.#asked.get(id)?.(message.result ?? message);
    if (method === 'notifications/cancelled') return this.running.get(params.requestId)?.abort();
    if (id === undefined || this.options.hangs) return;
    const controller = new AbortController();
    const { signal } = controller;
    const era = params._meta?.[`${META}protocolVersion`] ? 'modern' : 'legacy';
    this.running.set(id, controller);
    signal.onabort = () => this.#record({ method: 'aborted', params: { method } });
    try {
      const result = await this.#serve(method, this.#callFor({ id, params, era, signal, reply }));
      if (result) reply({ id, result: era === 'modern' ? { resultType: 'complete', ...result } : result });
    } catch ({ code, message, data }) {
      reply({ id, error: { code, message, data } });
    }
    this.running.delete(id);
  }

  #record(message) {
    this.options.record({ pid: process.pid, ...message });
  }

  #callFor(call) {
    const { params, era, reply } = call;
    const notify = (method, params) => reply({ method, params });
    const threshold = era === 'modern' ? params._meta[`${META}logLevel`] : this.#level;
    return {
      ...call,
      notify,
      endListens: () => this.#endListens(),
      announce: (method, uri) => this.#announce(method, uri),
      log: (level) =>
        threshold &&
        LEVELS.indexOf(level) >= LEVELS.indexOf(threshold) &&
        notify('notifications/message', { level, data: level }),
      ask: (question) =>
        new Promise((resolve) => {
          this.#asked.set(this.#nextQuestion, resolve);
          reply({ id: this.#nextQuestion++, ...question });
        }),
    };
  }

  #serve(method, call) {
    const { eras, onProbe = -32601 } = this.options;
    if (call.era === 'modern' && eras === 'legacy') {
      if (onProbe === 'exit') process.exit(1);
      if (onProbe === 'silence') return new Promise(() => {});
      throw rpcError(onProbe, 'Not initialized');
    }
    if (call.era === 'legacy' && eras === 'modern')
      throw rpcError(-32022, 'Unsupported protocol version', { supported: ['2026-07-28'] });
    if (Object.hasOwn(this.features, method)) return this.features[method](call.params, call);
    const result = call.era === 'modern' ? this.#modern(method, call) : this.#legacy(method, call);
    if (!result) throw rpcError(-32601, 'Method not found');
    return result;
  }

  get #introduction() {
    const { name = 'main' } = this.options;
    return { serverInfo: { name, version: '1.0.0' }, instructions: `Use ${name} well.` };
  }

  #legacy(method, { params }) {
    if (method === 'initialize') {
      this.#isInitialized = true;
      const capabilities = { ...OFFERED, tasks: { requests: { tools: { call: {} } } } };
      return { protocolVersion: params.protocolVersion, capabilities, ...this.#introduction };
    }
    if (method === 'resources/subscribe') this.#subscriptions.add(params.uri);
    else if (method === 'resources/unsubscribe') this.#subscriptions.delete(params.uri);
    else if (method === 'logging/setLevel') this.#level = params.level;
    else if (method !== 'ping') return undefined;
    return {};
  }

  #modern(method, { id, params, notify, signal }) {
    if (method === 'server/discover') {
      const { serverInfo, instructions } = this.#introduction;
      const capabilities = { ...OFFERED, extensions: { [`${META}tasks`]: {} } };
      const hints = { ttlMs: 0, cacheScope: 'public', _meta: { [`${META}serverInfo`]: serverInfo } };
      return { supportedVersions: ['2026-07-28'], capabilities, instructions, ...hints };
    }
    if (method !== 'subscriptions/listen') return undefined;
    const { notifications } = params;
    const tell = (method, rest) => notify(method, { ...rest, _meta: { [`${META}subscriptionId`]: id } });
    tell('notifications/subscriptions/acknowledged', { notifications });
    return new Promise((end) => {
      this.#listens.set(tell, { filter: notifications, end });
      signal.addEventListener('abort', () => end());
    }).finally(() => this.#listens.delete(tell));
  }

  #endListens() {
    for (const { end } of this.#listens.values()) end({});
  }

  #announce(method, uri) {
    if (this.#isInitialized && (!uri || this.#subscriptions.has(uri))) this.send({ method, params: { uri } });
    for (const [tell, { filter }] of this.#listens) {
      const kind = method.split('/')[1];
      if (uri ? filter.resourceSubscriptions?.includes(uri) : filter[`${kind}ListChanged`])
        tell(method, { uri });
    }
  }
}

export const encode = (message) => JSON.stringify({ jsonrpc: '2.0', ...message });
