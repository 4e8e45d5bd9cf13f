// Preloaded into each process under test, with --expose-gc. It only looks.
import * as v8 from 'node:v8';

export interface Probed {
  readonly heapBytes: number;
  /** The delay of each timer that is armed. */
  readonly timers: readonly number[];
}

const { queryObjects } = v8 as unknown as {
  queryObjects(type: unknown, options: { format: 'summary' }): string[];
};
const Timeout = setTimeout(() => {}).constructor;

function probe(): Probed {
  // Node's own list of what is active leaves out the timers that are unref'd, which are all of Moorage's.
  const timers = queryObjects(Timeout, { format: 'summary' }).filter((timer) =>
    timer.includes('_destroyed: false'),
  );
  gc?.();
  const { heapUsed, external } = process.memoryUsage();
  return {
    heapBytes: heapUsed + external,
    timers: timers.map((timer) => Number(/_idleTimeout: (\d+)/.exec(timer)?.[1])),
  };
}

process.on('message', (message) => message === 'probe' && process.send?.(probe()));
// The run may be killed, and this process must not outlive it.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.channel?.unref();
