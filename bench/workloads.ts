import type { Era } from './echo/handshake.js';

const MIB = 2 ** 20;

/** A closed loop of calls to the echo tool: each answer is followed at once by the next call. */
export interface Workload {
  readonly name: string;
  readonly title: string;
  /** The client's. */
  readonly era: Era;
  readonly sessions: number;
  /** Calls in flight on each session. */
  readonly inFlight: number;
  /** Bytes that the server adds to each result. */
  readonly padding: number;
}

export const smallCalls = (sessions: number, inFlight: number): Workload => ({
  name: 'small',
  title: `small calls, ${sessions > 1 ? `${sessions} sessions × ` : ''}${inFlight} in flight`,
  era: 'legacy',
  sessions,
  inFlight,
  padding: 0,
});

export const modernCalls: Workload = {
  ...smallCalls(1, 8),
  name: 'modern',
  title: 'small modern calls, 8 in flight',
  era: 'modern',
};

export const oneAtATime: Workload = {
  name: 'latency',
  title: 'small calls, one at a time',
  era: 'legacy',
  sessions: 1,
  inFlight: 1,
  padding: 0,
};

export const largeResults: Workload = {
  name: 'large',
  title: '4 MiB results, one at a time',
  era: 'legacy',
  sessions: 1,
  inFlight: 1,
  padding: 4 * MIB,
};
