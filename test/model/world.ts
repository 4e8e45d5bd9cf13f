import { resolveConfig } from '../../src/config/index.js';
import { LibraryRoutes } from '../../src/library/routes.js';
import { Usage } from '../../src/routing/usage.js';
import { Core } from '../../src/session/core.js';
import { MemoryLink } from './link.js';
import { SessionClient } from './session-client.js';

export const SETTINGS = {
  idleTimeout: 100,
  detachGrace: 200,
  sessionTimeout: 600,
  acquireTimeout: 300,
  callTimeout: 20_000,
  maxQueuedEvents: 5,
};
const MAX_DORMANT = 2;
const NO_LIMITS = { maxWaitingCalls: Infinity, maxBufferedBytes: Infinity };
const NEVER_RAN = ['ACQUIRE_TIMEOUT', 'STATE_LOST', 'START_FAILED'];

/** A Core on in-memory links, and a record, kept apart from it, of what clients and servers have seen. */
export class World {
  links = [];
  calls = [];
  clients = [];
  leases = [];
  /** Broken promises. Nothing is thrown, since most are noticed from inside Moorage's own callbacks. */
  violations = [];
  /** Per scope: the link with its state, how often it moved on from one, and how often it was told. */
  scopes = new Map(['a', 'b'].map((scope) => [scope, { link: undefined, losses: 0, told: 0, releases: 0 }]));
  total = new Usage(NO_LIMITS);
  /** By slot: two clients of one principal, and one of the operator. */
  #usages = [...Array(2).fill(new Usage(NO_LIMITS, 'ada', this.total)), this.total];
  #slots = [];
  #reloads = 0;

  constructor(
    public settings,
    private seen,
  ) {
    this.core = new Core(this.#config(), (_definition, listener) => {
      this.links.push(new MemoryLink(listener, this));
      this.require(this.liveLinks.length <= settings.maxConnections, 5, 'maxConnections is exceeded');
      return this.links.at(-1);
    });
    this.server = this.core.servers.get('server');
    const hear = (params, { scope }) => this.heard(`scope ${scope}`, params);
    this.routes = new LibraryRoutes({
      roots: [],
      onNotification: ({ params }, origin) => hear(params, origin),
      onElicitation: (params, origin) => hear(params, origin) ?? { action: 'decline' },
    });
  }

  get liveLinks() {
    return this.links.filter(({ state }) => state !== 'closed');
  }

  get liveClients() {
    return this.clients.filter(({ session }) => session.state !== 'ended');
  }

  require(condition, promise, what) {
    if (!condition) this.violations.push(`promise ${promise}: ${what}`);
  }

  reload() {
    this.#reloads++;
    this.core.reload(this.#config());
  }

  /** The client in one of three places, or a new one if that has ended. */
  client(n) {
    const slot = n % 3;
    if (!this.liveClients.includes(this.#slots[slot])) {
      const name = `session ${this.clients.length}`;
      this.#slots[slot] = new SessionClient(
        this,
        this.core.openSession(this.server, { front: 'model', usage: this.#usages[slot] }),
        name,
      );
      this.clients.push(this.#slots[slot]);
    }
    return this.#slots[slot];
  }

  newCall(owner, n, details) {
    const serial = this.calls.length;
    const params = { name: n % 2 ? 'write' : 'read', arguments: { serial } };
    const progress = { sent: 0, heard: 0, gapNotices: 0 };
    this.calls.push({ serial, owner, params, progress, outcomes: [], ...details });
    return this.calls[serial];
  }

  received(serial, link, upstreamId) {
    const call = this.calls[serial];
    this.require(!call.link, 4, `call ${serial} ran twice`);
    this.require(!call.isCancelled && !call.outcomes.length, 4, `call ${serial} ran after it had ended`);
    Object.assign(call, { link, upstreamId, sentAt: performance.now() });
    if (this.settings.mode === 'isolated') {
      link.owner ??= call.owner;
      this.#trackState(call);
    }
    const owner = link.owner ?? link.rootsOf ?? call.owner;
    this.require(owner === call.owner, 3, `${call.owner} used the state or the roots of ${owner}`);
    this.require(link.running.size < this.settings.maxConcurrency, 5, 'maxConcurrency is exceeded');
    return call;
  }

  cutOff(call) {
    const excuse = this.#excuseFor(call);
    this.require(excuse, 1, `call ${call.serial} was cut off`);
    this.seen.add(`cut off: ${excuse}`);
  }

  settled(call, result, error) {
    const { serial, link } = call;
    const code = error?.code ?? 'result';
    this.seen.add(code);
    this.require(call.outcomes.push(code) === 1, 4, `call ${serial} ended as ${call.outcomes}`);
    if (result) this.require(result.serial === serial, 3, `call ${serial} got another's result`);
    if (error?.outcome === 'not-sent') this.require(!link, 4, `call ${serial} ran, yet is said not to have`);
    const scope = this.scopes.get(call.scope);
    if (scope && (code === 'STATE_LOST' || code === 'SERVER_EXITED')) scope.told++;
    if (result || call.isAnswered || code === 'MESSAGE_DROPPED' || code === 'SESSION_ENDED') return;
    const isRefusal = !link && (NEVER_RAN.includes(code) || call.pinnedTo?.hasCrashed);
    this.require(isRefusal || this.#excuseFor(call), 1, `call ${serial} failed with ${code}`);
  }

  progressed(call, { progress, serial }, gapNotices) {
    const record = call.progress;
    this.require(call.serial === serial, 3, `call ${call.serial} got another's progress`);
    if (progress > record.heard + 1) {
      this.seen.add('gap');
      this.require(gapNotices > record.gapNotices, 5, `call ${serial} lost progress in silence`);
    }
    Object.assign(record, { heard: progress, gapNotices });
  }

  /** A log line or a question arrived. Those that a call caused carry its serial. */
  heard(listener, params) {
    const owner = this.calls[params?.serial]?.owner;
    if (owner) this.seen.add('attributed');
    this.require((owner ?? listener) === listener, 3, `${listener} heard a message meant for ${owner}`);
  }

  /** What must hold between any two steps. */
  check() {
    const { detachGrace, sessionTimeout, maxQueuedEvents } = SETTINGS;
    this.require(this.core.sessions.counts.dormant <= MAX_DORMANT, 5, 'too many dormant sessions');
    for (const [name, { losses, told }] of this.scopes)
      this.require(told >= losses, 5, `scope ${name} lost its state in silence`);
    for (const { session, name, awayFor, openReaders } of this.clients) {
      const limit = session.state === 'live' ? maxQueuedEvents + 1 : 0;
      const { count } = session.outbox.backlog;
      this.require(openReaders.length > 0 || count <= limit, 5, `${name} holds ${count} events`);
      if (session.state === 'live') {
        this.require(awayFor <= sessionTimeout, 2, `${name} outlived sessionTimeout`);
      } else {
        const left = this.links.some((link) => link.owner === name && link.state === 'open');
        this.require(!left, 2, `${name} left its server behind`);
      }
      if (session.state === 'dormant') this.require(awayFor >= detachGrace, 1, `${name} expired early`);
    }
  }

  #excuseFor({ isCancelled, client, link, sentAt }) {
    if (isCancelled || client?.hasLeft) return 'cancelled';
    if (link?.hasCrashed) return 'crash';
    if (performance.now() - sentAt >= SETTINGS.callTimeout) return 'timeout';
    return client?.awayFor >= SETTINGS.detachGrace ? 'away' : undefined;
  }

  #trackState({ scope: name, releases, pinnedTo, link, params }) {
    const scope = this.scopes.get(name);
    if (!scope || pinnedTo || releases !== scope.releases) return;
    if (scope.link && scope.link !== link) {
      scope.losses++;
      scope.link = undefined;
    }
    if (params.name === 'write') scope.link = link;
  }

  #config() {
    const server = { command: 'memory', env: { RELOADS: `${this.#reloads}` }, ...SETTINGS, ...this.settings };
    return resolveConfig({ mcpServers: { server }, moorage: { maxDormantSessions: MAX_DORMANT } });
  }
}
