import type { ReactNode } from 'react';
import type { CallView, Moment, ServerState, SessionView } from '../api/contract.js';

export type Tone = 'good' | 'active' | 'warn' | 'bad' | 'neutral';

type State = ServerState | Moment['state'] | SessionView['state'] | CallView['outcome'];

/** A word has one colour throughout the console. */
export const TONES: Readonly<Record<State, Tone>> = {
  idle: 'good',
  attached: 'good',
  ok: 'good',
  busy: 'active',
  starting: 'warn',
  paused: 'warn',
  retired: 'warn',
  closing: 'warn',
  detached: 'warn',
  unavailable: 'bad',
  failing: 'bad',
  tool_error: 'bad',
  error: 'bad',
  failed: 'bad',
  stopped: 'neutral',
  closed: 'neutral',
  dormant: 'neutral',
  cancelled: 'neutral',
};

export function Tag({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="tag" data-tone={tone}>
      {children}
    </span>
  );
}

export function StateTag({ state }: { state: State }): ReactNode {
  return <Tag tone={TONES[state]}>{state}</Tag>;
}
