import { randomUUID } from 'node:crypto';
import { requestLike, result } from '../../message/build.js';
import { encodeJson } from '../../message/bytes.js';
import { withParams } from '../../message/edit.js';
import { LISTS, META } from '../../message/era.js';
import { objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { atMost, housekeepingTimer, type Timer } from '../../time.js';
import type { Audience, Question } from '../channel.js';
import { Errands } from '../errand.js';
import { type Handshake, MOORAGE_INFO } from '../handshake.js';
import { listChangeOf } from '../modern/listen-filter.js';
import { Route } from '../route.js';
import { bystander, type ServerConnection, type ServerLease } from '../work.js';
import { readList, saysTheSame } from './entry.js';

/** How long the lists may take. One that takes longer is left to the server. */
const LIST_PATIENCE_MS = 5000;
/** How long the process is kept afterwards, to see whether its lists stay as they are. */
const LINGER_MS = 2000;
const LABEL = 'the catalog';
const NO_ROOTS = result({ roots: [] });

/**
 * Reads an entry from a process, as a client with another's version and capabilities, but with no name,
 * no roots and no calls. So nothing in the entry can stem from any one client.
 */
export class Fill implements Audience {
  private readonly route: Route;
  /** The opening request. The others take their era and capabilities from it. */
  private readonly hello: Message;
  private readonly errands = new Errands(this);
  private readonly answers = new Map<string, Message>();
  /** Lists that the server has announced a change of, and that have not been read since. */
  private readonly announced = new Set<string>();
  private connection: ServerConnection | undefined;
  private lease: ServerLease | undefined;
  private askedForRoots = false;
  private askedAPerson = false;
  private onUnsteady: ((method: string) => void) | undefined;
  private timer: Timer;

  constructor(client: Route, request: Message) {
    const handshake = (client.handshake as Handshake).anonymous();
    const { principal } = client.login;
    const clientInfo = { [META.clientInfo]: encodeJson(MOORAGE_INFO) };
    this.hello =
      handshake.era === 'modern'
        ? withParams(requestLike(request, 'server/discover'), ['_meta'], clientInfo)
        : handshake.message;
    this.route = new Route(client.server, {
      session: randomUUID(),
      principal: principal === undefined ? undefined : { name: principal },
      label: LABEL,
      audience: this,
      handshake,
      isFill: true,
    });
  }

  /** The answers, or none if the process cannot stand for a fresh one. Rejects if it does not start. */
  async run(): Promise<Map<string, Message> | undefined> {
    const greeting = await this.ask(this.hello);
    this.connection = this.route.home;
    if (greeting.kind === 'error' || !this.connection) return undefined;
    this.lease = this.connection.lease('session', bystander(LABEL));
    this.answers.set(this.hello.method, greeting);
    this.announced.clear();
    const lists = [...LISTS.keys()].map(async (method) => {
      const response = await this.list(method);
      if (response) this.answers.set(method, response);
    });
    await atMost(LIST_PATIENCE_MS, Promise.all(lists));
    // A server that dies of being listed would die again, so what it did answer stands.
    const { closeReason = 'died', resource } = this.connection;
    if (resource.isInUse || closeReason !== 'died') return undefined;
    const answers = new Map(this.askedAPerson ? [] : this.answers);
    if (this.mayGainTools(greeting)) answers.delete('tools/list');
    return answers;
  }

  /** Keeps the process a little longer. `onUnsteady` hears of each list that changes by itself. */
  linger(onUnsteady: (method: string) => void): void {
    this.onUnsteady = onUnsteady;
    this.timer = housekeepingTimer(LINGER_MS, () => this.close());
    this.route.offer(() => this.close());
    this.review();
  }

  close(): void {
    clearTimeout(this.timer);
    this.onUnsteady = undefined;
    this.errands.cancel('The catalog has what it needs');
    this.route.close();
    this.lease?.release();
  }

  notification({ method }: Message): void {
    for (const list of LISTS.keys()) if (listChangeOf(list)?.method === method) this.announced.add(list);
    if (this.onUnsteady) this.review();
  }

  question(question: Question): void {
    if (question.message.method === 'roots/list') {
      this.askedForRoots = true;
      question.answer(NO_ROOTS);
    } else {
      this.askedAPerson = true;
      question.refuse('Only the lists were asked for');
      for (const method of this.answers.keys()) this.onUnsteady?.(method);
    }
  }

  /** A client that is shown no tool makes no call, and so would never start the process that has some. */
  private mayGainTools(greeting: Message): boolean {
    const { tools } = this.answers.get('tools/list')?.result ?? {};
    const { listChanged } = objectIn(objectIn(greeting.result.capabilities).tools);
    return Array.isArray(tools) && tools.length === 0 && (this.askedForRoots || listChanged === true);
  }

  private review(): void {
    for (const method of [...this.announced]) {
      this.announced.delete(method);
      void this.list(method).then((response) => {
        if (!response || this.connection?.resource.isInUse) return;
        if (!saysTheSame(method, response, this.answers.get(method))) this.onUnsteady?.(method);
      });
    }
  }

  private async list(method: string): Promise<Message | undefined> {
    return (await readList((request) => this.ask(request), this.hello, method))?.response;
  }

  /** Past the server's tool filter, which applies to what the catalog answers. */
  private ask(request: Message): Promise<Message> {
    return this.errands.ask((message, caller) => this.route.send(message, caller, this.connection), request);
  }
}
