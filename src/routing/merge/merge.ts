import { EMPTY_RESULT, invalidParams, methodNotFound, rpcError } from '../../message/build.js';
import { encodeJson } from '../../message/bytes.js';
import { withParams } from '../../message/edit.js';
import { isModern, LISTS } from '../../message/era.js';
import { objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { INVALID_PARAMS, RESOURCE_NOT_FOUND } from '../../message/rpc-codes.js';
import { type Caller, type Cancellable, type Channel, mapAnswer, settle, turnAway } from '../channel.js';
import type { Client } from '../endpoint.js';
import { afterward } from '../errand.js';
import { Handshake, outOfOrder } from '../handshake.js';
import { BAD_LOG_LEVEL, isLogLevel } from '../log-level.js';
import { malformed, sessionRequired } from '../modern/request.js';
import { ObservedCall } from '../observed-call.js';
import { type Address, type Found, findName, findUri } from './addresses.js';
import type { Directory } from './directory.js';
import type { MergedEndpoint } from './endpoint.js';
import { introduce } from './introduction.js';
import { mergedList } from './lists.js';
import { Member } from './member.js';
import { MergedListen } from './merged-listen.js';

/** One client's way to every server at once. */
export class Merge implements Channel {
  private readonly joined = new Map<string, Member>();
  /** What a legacy client has set up, for members that join later. */
  private handshake: Message | undefined;
  private setLevel: Message | undefined;
  private ownDirectory: Directory | undefined;

  constructor(
    readonly endpoint: MergedEndpoint,
    readonly client: Client,
  ) {}

  get directory(): Directory {
    this.ownDirectory ??= this.endpoint.directoryFor(this.client);
    return this.ownDirectory;
  }

  members(): Member[] {
    return [...this.endpoint.servers.keys()].flatMap((prefix) => this.member(prefix) ?? []);
  }

  member(prefix: string | undefined): Member | undefined {
    if (prefix === undefined) return undefined;
    const server = this.endpoint.servers.get(prefix);
    const known = this.joined.get(prefix);
    if (!server || this.client.principal?.allowsServer?.(server.name) === false) return undefined;
    if (known?.server === server) return known;
    const member = new Member(server, prefix, this.client);
    this.joined.set(prefix, member);
    for (const setUp of [this.handshake, this.setLevel]) if (setUp) member.ask(setUp).catch(() => {});
    return member;
  }

  request(message: Message, caller: Caller): Cancellable {
    if (!this.endpoint.events.wantsCalls) return this.route(message, caller);
    const observed = new ObservedCall(caller, this.endpoint, this.client, message);
    observed.call = this.route(message, observed);
    return observed;
  }

  review(): void {
    for (const [prefix, member] of this.joined) {
      if (this.client.principal?.allowsServer?.(member.server.name) !== false) continue;
      this.joined.delete(prefix);
      member.cancelErrands();
      member.channel.close();
    }
  }

  notify(message: Message): void {
    for (const { channel } of this.joined.values()) channel.notify(message);
  }

  holdsTask(taskId: unknown): boolean {
    return this.members().some(({ channel }) => channel.holdsTask(taskId));
  }

  throttle(on: boolean): boolean {
    return ![...this.joined.values()].map(({ channel }) => channel.throttle(on)).includes(false);
  }

  offer(reclaim: (() => void) | undefined): void {
    for (const { channel } of this.joined.values()) channel.offer(reclaim);
  }

  suspend(): void {
    this.ownDirectory = undefined;
    for (const member of this.joined.values()) {
      member.cancelErrands();
      member.channel.suspend();
    }
  }

  resume(): void {
    for (const { channel } of this.joined.values()) channel.resume();
  }

  close(): void {
    for (const member of this.joined.values()) {
      member.cancelErrands();
      member.channel.close();
    }
  }

  private route(message: Message, caller: Caller): Cancellable {
    const modern = this.client.isSessionless || (!this.handshake && isModern(message));
    const error = modern ? malformed(message) : this.checkHandshake(message);
    if (error) return settle(caller, error);
    for (const server of modern ? this.endpoint.servers.values() : []) {
      if (server.habits.isInDoubt || this.client.principal?.allowsServer?.(server.name) === false) continue;
      const refusal = sessionRequired(server, this.client);
      if (refusal) return turnAway(caller, refusal);
    }
    return this.forOneMember(message, caller, modern) ?? this.forAll(message, caller, modern);
  }

  private checkHandshake(message: Message): Message | undefined {
    const problem = outOfOrder(message, this.handshake !== undefined);
    if (problem || message.method !== 'initialize') return problem;
    const handshake = Handshake.read(message);
    return typeof handshake === 'string' ? invalidParams(handshake) : undefined;
  }

  private forOneMember(message: Message, caller: Caller, modern: boolean): Cancellable | undefined {
    const { method, params } = message;
    const forward = (found: Found, path: string[], key: string, missing: () => Message): Cancellable => {
      const send = (address: Address | undefined): Cancellable => {
        if (!address) return settle(caller, missing());
        const { member, own } = address;
        if (own === objectIn(path.length > 0 ? params.ref : params)[key])
          return member.forward(message, caller);
        if (method === 'resources/subscribe') member.aliased = (member.aliased ?? new Set()).add(own);
        if (method === 'resources/unsubscribe') member.aliased?.delete(own);
        const outer =
          method === 'resources/read' ? mapAnswer(caller, (read) => member.underAlias(read, own)) : caller;
        return member.forward(withParams(message, path, { [key]: encodeJson(own) }), caller, outer);
      };
      return found instanceof Promise ? afterward(found, caller, send) : send(found);
    };
    const byName = (kind: 'tools' | 'prompts', name: unknown, path: string[]): Cancellable =>
      forward(findName(this, kind, name, message), path, 'name', () =>
        invalidParams(
          `Unknown ${kind.slice(0, -1)}: ${JSON.stringify(name)}. Names here have the form SERVER__name`,
        ),
      );
    const byUri = (uri: unknown, path: string[]): Cancellable =>
      forward(findUri(this, uri, message), path, 'uri', () =>
        rpcError({
          code: modern ? INVALID_PARAMS : RESOURCE_NOT_FOUND,
          message: 'Resource not found',
          data: { uri },
        }),
      );
    switch (method) {
      case 'tools/call':
        return byName('tools', params.name, []);
      case 'prompts/get':
        return byName('prompts', params.name, []);
      case 'resources/read':
      case 'resources/subscribe':
      case 'resources/unsubscribe':
        return byUri(params.uri, []);
      case 'completion/complete': {
        const ref = objectIn(params.ref);
        return ref.type === 'ref/prompt' ? byName('prompts', ref.name, ['ref']) : byUri(ref.uri, ['ref']);
      }
      case 'tasks/get':
      case 'tasks/result':
      case 'tasks/update':
      case 'tasks/cancel': {
        const holder = this.members().find(({ channel }) => channel.holdsTask(params.taskId));
        return holder ? holder.forward(message, caller) : settle(caller, invalidParams('Task not found'));
      }
      default:
        return undefined;
    }
  }

  private forAll(message: Message, caller: Caller, modern: boolean): Cancellable {
    const { method, params } = message;
    const answerWith = (response: Promise<Message>): Cancellable =>
      afterward(response, caller, (ready) => settle(caller, ready));
    if (method === (modern ? 'server/discover' : 'initialize')) {
      const introduced = introduce(this.members(), message, this.endpoint.patience);
      if (!modern) this.handshake = message;
      return answerWith(introduced);
    }
    if (LISTS.has(method) || (method === 'tasks/list' && !modern)) {
      if (params.cursor) return settle(caller, invalidParams('This list has one page, and takes no cursor'));
      return answerWith(mergedList(this, message, method));
    }
    if (method === 'subscriptions/listen' && modern) return new MergedListen(this, message, caller).start();
    if (method === 'logging/setLevel') {
      if (!isLogLevel(params.level)) return settle(caller, BAD_LOG_LEVEL);
      for (const member of this.members()) member.ask(message).catch(() => {});
      this.setLevel = message;
    }
    return settle(
      caller,
      method === 'ping' || method === 'logging/setLevel' ? EMPTY_RESULT : methodNotFound(method),
    );
  }
}
