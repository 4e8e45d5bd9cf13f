import { SETTINGS } from '../servers.js';
import type { Call, Fault, Story } from './facts.js';

const LOSES_STATE = new Set<Fault['kind']>([
  'crash',
  'forget',
  'reload',
  'restart',
  'kill',
  'sigkill',
  'away',
]);
/** Besides `STATE_LOST`: a call that fails with its connection counts as that error. */
const TELLS_OF_LOSS = new Set([
  'STATE_LOST',
  'SERVER_EXITED',
  'CONNECTION_LOST',
  'CLOSED',
  'MESSAGE_DROPPED',
]);

const isStateLost = ({ outcome }: Call): boolean =>
  outcome?.kind === 'failed' && outcome.code === 'STATE_LOST';

/** A client that gave a call up may have been told in the answer that it did not wait for. */
const mayHaveTold = ({ outcome, run }: Call): boolean =>
  outcome?.kind === 'failed'
    ? TELLS_OF_LOSS.has(outcome.code)
    : !run && (outcome?.kind === 'cancelled' || outcome?.kind === 'abandoned');

/** Whether the client, if it holds no stream, can have been quiet before `call` for as long as its state is kept. */
function wasQuietBefore(call: Call, { who, calls }: Story): boolean {
  if (who.scope === undefined && who.front !== 'streamless') return false;
  const ran = calls.filter((other) => other.run && other.endedAt < call.startedAt);
  // Only a tool call is told, so the quiet may lie before other requests that have run since the last one.
  const since = ran.slice(
    Math.max(
      0,
      ran.findLastIndex(({ method }) => method === 'tools/call'),
    ),
  );
  const kept = who.scope === undefined ? SETTINGS.detachGrace : SETTINGS.idleTimeout;
  return since.some(({ startedAt }, index) => (since[index + 1] ?? call).endedAt - startedAt >= kept);
}

/** The calls that got `STATE_LOST` with no cause. One fault explains one such error. */
export function needlessLosses(story: Story, faults: readonly Fault[]): Call[] {
  const { who, calls } = story;
  const causes = faults.filter(({ kind }) => LOSES_STATE.has(kind));
  return calls.filter(isStateLost).filter((call) => {
    if (who.tenant !== who.name) return true;
    if (wasQuietBefore(call, story)) return false;
    const cause = causes.findIndex(({ from }) => from <= call.endedAt);
    return cause === -1 || causes.splice(cause, 1).length === 0;
  });
}

/** The first call that ran somewhere else than an earlier write, although the client was told of no loss. */
export function silentLoss({ who, calls }: Story): { write: Call; later: Call } | undefined {
  if (who.tenant !== who.name || who.tool === 'read' || who.server.upstream === 'http-modern')
    return undefined;
  const tellings = calls.filter(mayHaveTold);
  const answered = calls.filter(
    ({ method, outcome }) => method === 'tools/call' && outcome?.kind === 'result',
  );
  const byEnd = answered.toSorted((a, b) => a.endedAt - b.endedAt);
  let write: Call | undefined;
  let next = 0;
  for (const later of answered) {
    while ((byEnd[next]?.endedAt ?? Infinity) < later.startedAt) write = byEnd[next++];
    if (!write || write.run?.peer === later.run?.peer) continue;
    const since = write.startedAt;
    if (!tellings.some((told) => told.endedAt >= since && told.startedAt <= later.endedAt))
      return { write, later };
  }
  return undefined;
}
