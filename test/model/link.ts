import { MoorageError } from '../../src/errors.js';
import { readFromServer } from '../../src/message/read.js';

const TOOLS = [{ name: 'read', annotations: { readOnlyHint: true } }, { name: 'write' }];
const LATENCY_MS = 5;

/** A server in memory. It answers everything by itself except tool calls, which it reports to `observer`. */
export class MemoryLink {
  pid = undefined;
  state = 'open';
  hasCrashed = false;
  /** Tool calls that are neither answered nor cancelled, by upstream id. */
  running = new Map();
  /** Questions that were answered with an error. */
  refusals = 0;
  #paused = false;
  #unread = [];
  #timers = new Set();

  constructor(
    private listener,
    private observer,
  ) {}

  get isUp() {
    return this.state === 'open' && !this.hasCrashed;
  }

  send({ bytes }) {
    const { id, method, params, error } = JSON.parse(bytes);
    if (error) {
      this.refusals++;
    } else if (method === 'tools/call') {
      this.running.set(id, this.observer.received(params.arguments.serial, this, id));
    } else if (method === 'notifications/cancelled') {
      this.#cutOff(params.requestId);
    } else if (method && id) {
      this.#later(() => this.say({ id, result: { protocolVersion: '2025-11-25', tools: TOOLS } }));
    }
  }

  say(message) {
    if (!this.isUp) return;
    this.#unread.push(JSON.stringify({ jsonrpc: '2.0', ...message }));
    this.#deliver();
  }

  answer(id, body) {
    if (!this.#paused && this.running.delete(id)) this.say({ id, ...body });
  }

  crash() {
    this.hasCrashed = true;
    this.listener.ended(new MoorageError('SERVER_EXITED', 'It crashed', { outcome: 'unknown' }));
  }

  setPaused(paused) {
    const resumes = this.#paused && !paused;
    this.#paused = paused;
    if (resumes) this.#later(() => this.#deliver());
  }

  keepHostAlive() {}

  async close() {
    this.state = 'closing';
    for (const timer of this.#timers) clearTimeout(timer);
    for (const id of this.running.keys()) this.#cutOff(id);
    await new Promise((resolve) => setTimeout(resolve, LATENCY_MS));
    this.state = 'closed';
  }

  #deliver() {
    while (this.isUp && !this.#paused && this.#unread.length > 0)
      this.listener.message(readFromServer(this.#unread.shift()));
  }

  #cutOff(id) {
    const call = this.running.get(id);
    if (this.running.delete(id)) this.observer.cutOff(call);
  }

  #later(action) {
    if (this.isUp) this.#timers.add(setTimeout(action, LATENCY_MS));
  }
}
