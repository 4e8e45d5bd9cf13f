import { List, type ListEntry } from '../../list.js';
import { type Changes, withParams } from '../../message/edit.js';
import { META, mayNeedInput } from '../../message/era.js';
import type { Message } from '../../message/message.js';
import type { Audience, Caller, Cancellable, Question } from '../channel.js';
import type { Client } from '../endpoint.js';
import type { Handshake } from '../handshake.js';
import { Route } from '../route.js';
import type { Server } from '../server.js';
import { BridgedCall } from './bridged-call.js';
import { ImitatedListen } from './imitated-listen.js';

const NOT_LEGACY: Changes = Object.fromEntries(
  [META.version, META.capabilities, META.clientInfo, META.logLevel].map((key) => [key, undefined]),
);

/** Answers that come without a state belong to no question, and a task would be of the wrong era. */
function asLegacy(request: Message): Message {
  const { task, inputResponses } = request.params;
  const plain =
    task === undefined && inputResponses === undefined
      ? request
      : withParams(request, [], { task: undefined, inputResponses: undefined });
  return withParams(plain, ['_meta'], NOT_LEGACY);
}

/** One modern client's standing with a legacy server. It owns the handshake that the client never sends. */
export class LegacyServerBridge implements Audience {
  readonly route: Route;
  readonly listens = new Set<ImitatedListen>();
  private readonly calls = new List<BridgedCall>();
  /** The server asked for roots when no request could carry the question. */
  private missedRoots = false;

  constructor(
    readonly server: Server,
    readonly client: Client,
    readonly handshake: Handshake,
    /** Called when no request is left. */
    private readonly onQuiet: (() => void) | undefined,
    onVacant?: () => void,
  ) {
    const onReplayed = (): void => {
      for (const listen of this.listens) listen.catchUp();
    };
    this.route = new Route(server, { ...client, audience: this, handshake, onVacant, onReplayed });
  }

  request(message: Message, caller: Caller): Cancellable {
    const { method } = message;
    if (method === 'subscriptions/listen') return new ImitatedListen(this, message, caller).start();
    const call = new BridgedCall(this, message, caller);
    if (this.missedRoots && mayNeedInput(method)) this.askRootsAgain();
    return call.start(method === 'server/discover' ? this.handshake.message : asLegacy(message));
  }

  began(call: BridgedCall): ListEntry<BridgedCall> {
    return this.calls.add(call);
  }

  ended(entry?: ListEntry<BridgedCall>): void {
    this.calls.remove(entry);
    this.route.checkVacant();
    if (this.calls.size === 0 && this.listens.size === 0) this.onQuiet?.();
  }

  hasCallBeside(call: BridgedCall): boolean {
    return [...this.calls].some((other) => other !== call);
  }

  notification(message: Message): void {
    for (const listen of this.listens) listen.notification(message);
  }

  /** Any of this client's requests that may be answered with `input_required` can carry a question. */
  question(question: Question): void {
    const parkedLast = [...this.calls].sort((a, b) => Number(a.isAway) - Number(b.isAway));
    for (const call of parkedLast) if (call.carry(question)) return;
    this.missedRoots ||= question.message.method === 'roots/list';
    question.refuse(
      'A client of the modern era can be asked only during tools/call, prompts/get or resources/read',
    );
  }

  close(): void {
    for (const call of [...this.calls]) call.cancel('The session has ended');
    this.route.close();
  }

  /** A server asks as it starts, so a fresh one will ask again: this time with a request waiting. */
  private askRootsAgain(): void {
    const { home } = this.route;
    this.missedRoots = false;
    if (home && !home.resource.hasPrivateState) home.retire('restart');
  }
}
