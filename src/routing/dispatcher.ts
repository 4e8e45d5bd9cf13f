import type { MoorageError } from '../errors.js';
import { objectIn } from '../message/json.js';
import type { Message } from '../message/message.js';
import type { LogSource } from '../upstream/link.js';
import type { Question } from '../upstream/question.js';
import type { UpstreamListener } from '../upstream/upstream.js';
import type { Cause } from './attribution.js';
import { reaches } from './log-level.js';
import { LIST_CHANGES, RESOURCE_UPDATED } from './modern/listen-filter.js';
import type { Route } from './route.js';
import type { Switchboard } from './switchboard.js';

const RELATED_TASK = 'io.modelcontextprotocol/related-task';

const BROADCASTS = new Set(LIST_CHANGES.map(({ method }) => method));

const UNTRACEABLE =
  'Moorage shares this server between clients and could not tell which one this request is for. ' +
  'From now on each connection serves one client at a time, so repeating the call will work.';

/** Decides who gets each message that a server sends of its own accord. None may reach the wrong client. */
export class Dispatcher implements UpstreamListener {
  /** Settles with the server's latest request for roots. */
  rootsAnswered: Promise<void> | undefined;

  constructor(private readonly board: Switchboard) {}

  /** `known` is the call that the message is known to belong to. */
  notification(message: Message, known?: Cause): void {
    const { board } = this;
    const { method } = message;
    if (BROADCASTS.has(method)) {
      if (method === 'notifications/tools/list_changed') board.toolsChanged();
      this.deliver(message, board.members.routes);
      if (board.isInUse) board.server.catalog?.broadcast(board, message);
      for (const listen of board.server.listens.open) listen.overhear(message, board);
    } else if (method === RESOURCE_UPDATED) {
      this.resourceUpdated(message);
    } else if (method === 'notifications/tasks/status') {
      this.taskStatus(message);
    } else {
      this.deliverToCause(message, known);
    }
  }

  question(question: Question, known?: Cause): void {
    const { board } = this;
    const isRoots = question.message.method === 'roots/list';
    if (isRoots) {
      this.rootsAnswered = new Promise((resolve) => {
        question.onSettled = resolve;
      });
    }
    const cause = known ?? this.causeOf(question.message);
    if (board.isShared && !board.reservedFor && !board.isStateless) {
      if (isRoots) this.reserve(cause?.route);
      else if (!known) this.takeTurns();
    }
    if (cause) cause.audience.question(question);
    else question.refuse(board.isShared ? UNTRACEABLE : 'No client is connected to answer');
  }

  log(line: string, source: LogSource): void {
    this.board.log.add(line, source);
  }

  expired(): void {
    this.board.forgotten();
  }

  ended(error: MoorageError): void {
    this.board.broke(error);
  }

  private causeOf(message: Message): Cause | undefined {
    const { attribution, members, tasks, isShared, reservedFor } = this.board;
    if (isShared && this.board.era === 'modern') return attribution.soleCall();
    const task = tasks.get(objectIn(objectIn(message.params._meta)[RELATED_TASK]).taskId as string);
    if (task && isShared) return attribution.causeWithin(task.route);
    return isShared && !reservedFor
      ? attribution.soleCause(members.routes)
      : attribution.likelyCause(members.routes);
  }

  private deliver(message: Message, routes: Iterable<Route>): void {
    for (const route of [...routes]) route.audience.notification(message);
  }

  private deliverToCause(message: Message, known?: Cause): void {
    const cause = known ?? this.causeOf(message);
    if (!cause) {
      // On a fresh connection, log lines can be traced again.
      const { isStateless, attribution, connection } = this.board;
      if (isStateless && attribution.hasAbandonedWork) connection.retire('ambiguous');
      this.log(this.board.quote(message), 'protocol');
      return;
    }
    const threshold =
      this.board.isShared && message.method === 'notifications/message' && cause.route.logLevel;
    if (!threshold || reaches(message.params.level, threshold)) cause.audience.notification(message);
  }

  private resourceUpdated(message: Message): void {
    const { isShared, members } = this.board;
    const { uri } = message.params;
    if (!isShared) this.deliver(message, members.routes);
    else if (typeof uri === 'string') this.deliver(message, members.subscribers.of(uri));
  }

  private taskStatus(message: Message): void {
    const task = this.board.tasks.get(message.params.taskId as string);
    if (task) {
      task.audience.notification(message);
      task.observe(message.params);
    } else if (!this.board.isShared) {
      this.deliverToCause(message);
    }
  }

  /** Roots are per process: from here on this connection serves `route` alone, or nobody if that is unknown. */
  private reserve(route: Route | undefined): void {
    const { board } = this;
    board.server.habits.asksForRoots = true;
    if (!route) {
      board.connection.retire('ambiguous');
      return;
    }
    board.reservedFor = route;
    for (const other of [...board.members.routes]) if (other !== route) other.keeper.displaced('ambiguous');
  }

  private takeTurns(): void {
    const { server, attribution, connection } = this.board;
    server.habits.asksQuestions = true;
    if (attribution.hasAbandonedWork) connection.retire('ambiguous');
  }
}
