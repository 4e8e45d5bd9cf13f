import type { ServerDefinition, UrlTarget } from '../../config/types.js';
import { isModern } from '../../message/era.js';
import type { Message } from '../../message/message.js';
import { atMost, hostAnchor } from '../../time.js';
import type { Link, LinkListener } from '../link.js';
import type { LoginContext } from '../oauth/authorizer.js';
import type { Secrets } from '../secrets.js';
import { Lane } from './lane.js';
import { LegacyCarrier } from './legacy.js';
import { ModernCarrier } from './modern.js';
import { Remote } from './remote.js';

const NAMING_LIMIT_MS = 2000;
const FLUSH_LIMIT_MS = 1000;
const DELETE_LIMIT_MS = 3000;

const ignore = (): void => {};
const DEAF: LinkListener = { message: ignore, failed: ignore, log: ignore, expired: ignore, ended: ignore };

/** A server at a URL. Each message goes the way of its own era. */
export class RemoteLink implements Link {
  readonly pid = undefined;
  private readonly remote: Remote;
  private readonly modern: ModernCarrier;
  private readonly legacy: LegacyCarrier;
  // Listens never end, and calls wait for replies to their questions, so neither may take the others' sockets.
  private readonly calls: Lane;
  private readonly listens: Lane;
  private readonly notices: Lane;
  /** All that keeps the process alive on the link's behalf. */
  private readonly anchor: NodeJS.Timeout;
  private closing: Promise<void> | undefined;

  constructor(definition: ServerDefinition, target: UrlTarget, listener: LinkListener, login: LoginContext) {
    const remote = new Remote(definition, target, listener, login);
    this.remote = remote;
    this.modern = new ModernCarrier(remote);
    this.legacy = new LegacyCarrier(remote, target.transport);
    this.calls = new Lane(remote, 256);
    this.listens = new Lane(remote, 1024);
    this.notices = new Lane(remote, 32);
    this.anchor = hostAnchor();
  }

  send(message: Message): void {
    if (this.closing) return;
    if (message.method === 'notifications/cancelled') this.cancel(message);
    else
      this.laneOf(message).add(message, !message.isResponse && isModern(message) ? this.modern : this.legacy);
  }

  setPaused(paused: boolean): void {
    if (!this.closing) this.remote.flow.setPaused(paused);
  }

  keepHostAlive(on: boolean): void {
    if (on || this.closing) this.anchor.ref();
    else this.anchor.unref();
  }

  secrets(): Secrets {
    return this.remote.secrets();
  }

  hasAwaitedPerson(ms: number): boolean {
    return this.remote.authorizer?.hasAwaitedPerson(ms) ?? false;
  }

  close(): Promise<void> {
    this.closing ??= this.shutDown();
    return this.closing;
  }

  private laneOf({ kind, method }: Message): Lane {
    if (kind !== 'request') return this.notices;
    return method === 'subscriptions/listen' ? this.listens : this.calls;
  }

  /** A legacy server is told if it may be running the request. For a modern one, the closed stream says it. */
  private cancel(cancellation: Message): void {
    const id = Number(cancellation.params.requestId);
    const outgoing = this.calls.find(id) ?? this.listens.find(id);
    const mustTell = outgoing
      ? outgoing.carrier === this.legacy && outgoing.post?.mayHaveArrived
      : this.legacy.answersElsewhere;
    if (mustTell) outgoing?.post?.stop();
    else outgoing?.post?.abort();
    outgoing?.drop();
    if (mustTell) this.notices.add(cancellation, this.legacy);
  }

  private async shutDown(): Promise<void> {
    const { remote, notices } = this;
    this.anchor.ref();
    remote.listener = DEAF;
    remote.flow.setPaused(false);
    // A session can be ended only by its id.
    const naming = this.legacy.naming();
    if (naming) await atMost(NAMING_LIMIT_MS, naming);
    this.calls.abort();
    this.listens.abort();
    this.modern.close();
    // Cancellations are worth a short wait: a server with no session to end would run on.
    await atMost(FLUSH_LIMIT_MS, notices.emptied());
    notices.abort();
    await atMost(DELETE_LIMIT_MS, this.legacy.close());
    remote.flow.close();
    await Promise.all([remote.network.close(), remote.authorizer?.close()]);
    clearInterval(this.anchor);
  }
}
