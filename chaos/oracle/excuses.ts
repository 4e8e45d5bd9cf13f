import { SETTINGS } from '../servers.js';
import type { Call, Failure, Fault, Story } from './facts.js';

/** How long Moorage may take to notice a death, on a busy machine. Until then it can send calls that way. */
export const NOTICE_MS = 3000;

/** How long Moorage may take to notice that a stream has dropped. */
const CROSSING_MS = 250;

/** What a client gets from a gateway that is stopping, or has stopped. */
const SHUT_DOWN = ['CLOSED', 'SESSION_ENDED', 'GONE', 'BROKEN'];

export const overlaps = (call: Call, fault: Fault, after = 0): boolean =>
  call.startedAt <= fault.until + after && call.endedAt >= fault.from;

const isAfter = (call: Call, fault: Fault): boolean => call.endedAt >= fault.from;

/** A call that ran names its process or session. One that did not may have been on its way there. */
const diedWith = (call: Call, fault: Fault): boolean =>
  call.run ? call.run.peer === fault.peer : overlaps(call, fault, NOTICE_MS);

/** A page's session does not outlive a process of its own. */
const endsPage = (call: Call, fault: Fault, { code }: Failure): boolean =>
  call.who.front === 'browser' &&
  call.who.server.mode === 'isolated' &&
  isAfter(call, fault) &&
  (code === 'SESSION_ENDED' || code === 'GONE');

/** Whether enough was sent to the client while it was not reading to fill its backlog. */
export function overflowed({ calls }: Story, fault: Fault): boolean {
  const events = calls.filter((call) => overlaps(call, fault)).reduce((sum, { steps }) => sum + steps + 2, 0);
  return events > SETTINGS.maxQueuedEvents;
}

const tookTooLong = ({ startedAt, endedAt }: Call): boolean =>
  endedAt - startedAt >= SETTINGS.callTimeout - 5;

/**
 * A draining gateway waits out the grace for a client whose answer it holds. It cannot know that one which it wrote
 * was lost as the stream dropped.
 */
function missedDrain(call: Call, fault: Fault, story: Story): boolean {
  if (!call.run || !overlaps(call, fault)) return false;
  const crossed = call.run.at + call.ms < fault.from + CROSSING_MS;
  return fault.kind === 'away' || (fault.kind === 'blip' && (crossed || overflowed(story, fault)));
}

/** A modern server cannot be told that its question was dropped, so the call fails in its place. */
const lostEvent = ({ act }: Call, { code }: Failure): boolean =>
  code === 'MESSAGE_DROPPED' || (code === 'QUESTION_REFUSED' && act === 'ask');

type Excuse = (call: Call, fault: Fault, failure: Failure, story: Story) => boolean;

/**
 * The failures that each fault may cause, from docs/promises.md. A fault that is not here may cause none.
 * Only faults at the call's own site, server, tenant and client are asked. `STATE_LOST` is judged in state.ts.
 */
const EXCUSES: Partial<Record<Fault['kind'], Excuse>> = {
  hang: (call, _, { code }) => code === 'CALL_TIMEOUT' && call.act === 'hang' && tookTooLong(call),
  sever: (call, _, { code }) => code === 'CONNECTION_LOST' && call.act === 'sever',
  'http-500': (call, _, { code }) => code === 'HTTP_ERROR' && call.act === 'http-500',
  crash: (call, fault, failure) =>
    (failure.code === (call.who.server.isRemote ? 'CONNECTION_LOST' : 'SERVER_EXITED') &&
      diedWith(call, fault)) ||
    endsPage(call, fault, failure),
  kill: (call, fault, failure) =>
    (failure.code === 'CLOSED' && overlaps(call, fault)) || endsPage(call, fault, failure),
  'end-session': (call, fault, { code }) => {
    // The old SSE transport ends a session by closing its stream, while requests may be on their way in.
    const wasOnItsWay = code === 'BROKEN' && call.who.front === 'old-sse' && !call.run;
    const codes = ['SESSION_ENDED', 'GONE', ...(call.act === 'ask' ? ['QUESTION_REFUSED'] : [])];
    return (codes.includes(code) || wasOnItsWay) && isAfter(call, fault);
  },
  sigkill: (call, fault, { code, message }) => {
    if (call.who.front !== 'connect') return code === 'BROKEN' && isAfter(call, fault);
    // Parked calls live in memory.
    if (message.includes('requestState')) return overlaps(call, fault);
    // The daemon may be killed while it starts, and a `connect` that has never had one then exits.
    const wasStarting = ['BROKEN', 'UNREACHABLE'].includes(code) && !call.run;
    return (code === 'CONNECTION_LOST' || wasStarting) && overlaps(call, fault, NOTICE_MS);
  },
  // A drain lets every call that has begun finish.
  sigterm: (call, fault, { code }) => SHUT_DOWN.includes(code) && isAfter(call, fault) && !call.run,
  away: (call, fault, failure) =>
    call.who.front === 'browser' && failure.code === 'GONE'
      ? isAfter(call, fault)
      : (failure.code === 'SESSION_ENDED' || lostEvent(call, failure)) && overlaps(call, fault),
  blip: (call, fault, failure, story) =>
    lostEvent(call, failure) &&
    overlaps(call, fault) &&
    // What has been written is kept for replay only as long as the grace.
    (overflowed(story, fault) || call.endedAt - call.startedAt >= SETTINGS.detachGrace),
  stall: (call, fault, failure, story) => {
    if (!overlaps(call, fault)) return false;
    // A modern client that does not read its question stays away from the call that is parked for it.
    if (failure.message.includes('requestState'))
      return call.endedAt - call.startedAt >= SETTINGS.detachGrace;
    // The server of a client that does not read is held back, and its calls' time runs on.
    const wasHeldBack = failure.code === 'CALL_TIMEOUT' && tookTooLong(call);
    return (lostEvent(call, failure) || wasHeldBack) && overflowed(story, fault);
  },
};

export function excuseFor(
  call: Call,
  failure: Failure,
  faults: readonly Fault[],
  story: Story,
): Fault | undefined {
  if (failure.code === 'REMOTE_SESSION_EXPIRED') {
    // A request follows a server through two new sessions, and is refused unrun when the third is lost too.
    const losses = faults.filter(
      (fault) => ['forget', 'crash'].includes(fault.kind) && overlaps(call, fault, NOTICE_MS),
    );
    return call.run ? undefined : losses[2];
  }
  const drop = SHUT_DOWN.includes(failure.code) && faults.find((fault) => missedDrain(call, fault, story));
  const exit = drop && faults.find((fault) => fault.kind === 'sigterm' && overlaps(call, fault));
  return exit || faults.find((fault) => EXCUSES[fault.kind]?.(call, fault, failure, story));
}
