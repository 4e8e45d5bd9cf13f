// Which requests an entry can answer.

import { EMPTY_RESULT, methodNotFound } from '../../message/build.js';
import { LISTS, META, metaOf } from '../../message/era.js';
import { objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { BAD_LOG_LEVEL, isLogLevel } from '../log-level.js';
import { ListenFilter } from '../modern/listen-filter.js';
import type { Route } from '../route.js';
import { answerFrom, type Entry } from './entry.js';

export const LISTEN = 'subscriptions/listen';
const SET_LEVEL = 'logging/setLevel';

const COMMON = [...LISTS.keys()].map((method): [string, string[]] => [method, []]);

/** What editors send at start-up in each era, with the params that each may have. */
const START_UP = {
  legacy: new Map([
    ...COMMON,
    ['initialize', ['protocolVersion', 'capabilities', 'clientInfo']],
    [SET_LEVEL, ['level']],
  ]),
  modern: new Map([...COMMON, ['server/discover', []], [LISTEN, ['notifications']]]),
};

const NEUTRAL_META: readonly string[] = [
  ...Object.values(META),
  'progressToken',
  'traceparent',
  'tracestate',
  'baggage',
];

/** A cursor, a vendor's filter or a credential in `_meta` may change the answer, so the server must see it. */
export function isStartUp({ handshake }: Route, request: Message): boolean {
  const allowed = handshake && !handshake.takesEitherEra && START_UP[handshake.era].get(request.method);
  if (!allowed) return false;
  const { params } = request;
  return (
    Object.keys(params).every((key) => key === '_meta' || params[key] === null || allowed.includes(key)) &&
    Object.keys(metaOf(request)).every((key) => NEUTRAL_META.includes(key)) &&
    (request.method !== LISTEN || ListenFilter.of(request).uris.length === 0)
  );
}

/** The server's capabilities, if the entry has its greeting. */
export function capabilitiesIn({ answers }: Entry): Readonly<Record<string, unknown>> | undefined {
  const greeting = answers.get('initialize') ?? answers.get('server/discover');
  return greeting && objectIn(greeting.result.capabilities);
}

/** Undefined if only the server can say. */
export function respond(entry: Entry, route: Route, request: Message): Message | undefined {
  if (request.method !== SET_LEVEL) return answerFrom(entry, request.method);
  const capabilities = capabilitiesIn(entry);
  const { level } = request.params;
  if (!capabilities) return undefined;
  if (!capabilities.logging) return methodNotFound(SET_LEVEL);
  if (!isLogLevel(level)) return BAD_LOG_LEVEL;
  route.wantLogs(level);
  return EMPTY_RESULT;
}
