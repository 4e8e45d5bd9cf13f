// How each method is relayed. A method that is not listed, known or not, passes unchanged as a call.

import { EMPTY_RESULT, invalidParams } from '../message/build.js';
import { NO_BYTES } from '../message/bytes.js';
import { filterList } from '../message/edit.js';
import { type Era, META, metaOf, TASKS_EXTENSION } from '../message/era.js';
import { objectIn } from '../message/json.js';
import type { Message } from '../message/message.js';
import type { LeaseKind } from '../pool/lease.js';
import type { Call } from './call.js';
import { isLogLevel, reaches } from './log-level.js';
import type { Route } from './route.js';
import type { Switchboard } from './switchboard.js';
import { Task } from './task.js';
import type { ServerConnection } from './work.js';

export interface Rule {
  readonly kind: LeaseKind;
  /** The request changes what the route's home connection does for it. */
  readonly atHome?: true;
  /** A response that needs no connection. */
  local?(route: Route, request: Message): Message | undefined;
  /** The connection that the request must go to. */
  target?(route: Route, request: Message): ServerConnection | undefined;
  /** Once a lease is held: a response to give instead of asking the server. */
  before?(call: Call, board: Switchboard): Message | undefined;
  /** Sees the server's response, and may give another. */
  after?(call: Call, board: Switchboard, response: Message): Message | undefined;
}

const MAX_SUBSCRIPTIONS = 10_000;
const MAX_URI_LENGTH = 8192;

const relay: Rule = {
  kind: 'call',
  after(call, board, response) {
    if (call.request.params.task === undefined) return undefined;
    const state = objectIn(response.result.task);
    if (typeof state.taskId === 'string') {
      new Task(call.route, state.taskId, board.connection).begin(state, call.upstreamId, call.request.token);
    }
    return undefined;
  },
};

const initialize: Rule = {
  kind: 'control',
  before: (_call, board) => board.greeting,
};

const ping: Rule = {
  kind: 'control',
  // A client's keep-alive must neither start a process nor keep a shared one from idling out.
  local: (route) => (route.isSession && (!route.home || route.isShared) ? EMPTY_RESULT : undefined),
};

function uriOf(call: Call): string {
  return call.request.params.uri as string;
}

function checkUri(request: Message): Message | undefined {
  const { uri } = request.params;
  if (typeof uri === 'string' && uri.length <= MAX_URI_LENGTH) return undefined;
  return invalidParams(
    `${request.method} needs params.uri, a string of at most ${MAX_URI_LENGTH} characters`,
  );
}

const subscribe: Rule = {
  kind: 'control',
  atHome: true,
  local: (route, request) =>
    route.keeper.subscriptions.size < MAX_SUBSCRIPTIONS
      ? checkUri(request)
      : invalidParams(`A session may hold at most ${MAX_SUBSCRIPTIONS} subscriptions`),
  // Counted before it is sent, so that another's unsubscribe cannot undo it on the way.
  before: (call) => void call.route.keeper.subscribe(uriOf(call)),
  after: (call, _board, response) =>
    void (response.kind === 'error' && call.route.keeper.unsubscribe(uriOf(call))),
};

const unsubscribe: Rule = {
  kind: 'control',
  atHome: true,
  local: (_route, request) => checkUri(request),
  before: (call) => (call.route.keeper.unsubscribe(uriOf(call)) ? undefined : EMPTY_RESULT),
};

/** A shared server logs at the lowest level that anyone asked for, and each route filters for itself. */
const setLevel: Rule = {
  kind: 'control',
  atHome: true,
  before(call, board) {
    const { level } = call.request.params;
    if (!isLogLevel(level)) return undefined;
    if (board.isShared && board.members.logLevel !== undefined && reaches(level, board.members.logLevel)) {
      call.route.logLevel = level;
      return EMPTY_RESULT;
    }
    board.members.logLevel = level;
    return undefined;
  },
  after(call, board, response) {
    const { level } = call.request.params;
    if (response.kind === 'error') board.members.logLevel = undefined;
    else if (isLogLevel(level)) call.route.logLevel = level;
    return undefined;
  },
};

function taskOf(route: Route, request: Message): Task | undefined {
  return route.tasks.get(request.params.taskId as string);
}

const taskRequest: Rule = {
  kind: 'control',
  local: (route, request) =>
    route.isShared && !taskOf(route, request) ? invalidParams('Task not found') : undefined,
  target: (route, request) => taskOf(route, request)?.connection,
  after(call, board, response) {
    const task = board.tasks.get(call.request.params.taskId as string);
    task?.observe(response.result);
    // A modern task's last status carries its result.
    const fetched =
      board.era === 'modern'
        ? call.request.method === 'tasks/get' && !task?.isRunning
        : call.request.method === 'tasks/result';
    if (fetched) task?.release();
    return undefined;
  },
};

const listTasks: Rule = {
  kind: 'control',
  target: (route) => [...route.tasks.values()].at(-1)?.connection,
  after: ({ route }, board, response) =>
    board.isShared
      ? filterList(response, 'tasks', (task) => board.tasks.get(task.taskId as string)?.route === route)
      : undefined,
};

/** A modern server may answer with a task unasked, but only a client that takes them. */
const modernRelay: Rule = {
  kind: 'call',
  after(call, board, response) {
    const { extensions } = objectIn(metaOf(call.request)[META.capabilities]);
    if (!objectIn(extensions)[TASKS_EXTENSION] || !response.wire.includes('"taskId"')) return undefined;
    const state = response.result;
    if (state.resultType === 'task' && typeof state.taskId === 'string') {
      new Task(call.route, state.taskId, board.connection).begin(state, call.upstreamId, NO_BYTES);
    }
    return undefined;
  },
};

/** A remote server's tasks outlive connections, and on a connection of one principal's they are all its own. */
const modernTaskRequest: Rule = {
  ...taskRequest,
  local: (route, request) => (route.owner === 'everyone' ? taskRequest.local?.(route, request) : undefined),
};

const MODERN_RULES = new Map<string, Rule>([
  // A listen keeps its connection open, but delays neither a retirement nor a drain.
  ['subscriptions/listen', { kind: 'session' }],
  ['tasks/get', modernTaskRequest],
  ['tasks/update', modernTaskRequest],
  ['tasks/cancel', modernTaskRequest],
]);

const RULES = new Map<string, Rule>([
  ['initialize', initialize],
  ['ping', ping],
  ['resources/subscribe', subscribe],
  ['resources/unsubscribe', unsubscribe],
  ['logging/setLevel', setLevel],
  ['tasks/get', taskRequest],
  ['tasks/result', taskRequest],
  ['tasks/cancel', taskRequest],
  ['tasks/list', listTasks],
]);

export function ruleFor(method: string, era: Era | undefined): Rule {
  return era === 'modern' ? (MODERN_RULES.get(method) ?? modernRelay) : (RULES.get(method) ?? relay);
}
