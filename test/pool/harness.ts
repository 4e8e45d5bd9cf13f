import { expect, onTestFinished, vi } from 'vitest';
import { MoorageError } from '../../src/errors.js';
import { Pool } from '../../src/pool/pool.js';

export const START_MS = 10;
export const STOP_MS = 5;
export const tick = (ms) => vi.advanceTimersByTimeAsync(ms);
export const death = () => new MoorageError('SERVER_EXITED', 'It died');

const LIMITS = {
  idleTimeout: 1000,
  acquireTimeout: 500,
  maxLifetime: Infinity,
  maxConnections: 8,
  maxConcurrency: Infinity,
};

/** A pool of stand-in resources on a fake clock. Teardown fails on a leftover connection or timer. */
export function harness(limits = {}) {
  vi.useFakeTimers();
  let ids = 0;
  const pool = new Pool('test', { ...LIMITS, ...limits }, () => ++ids);
  const opened = [];
  const grants = [];
  const server = { startError: undefined };

  function open(connection) {
    let starting: NodeJS.Timeout;
    opened.push(connection);
    return {
      hasPrivateState: false,
      start: () =>
        new Promise((resolve, reject) => {
          starting = setTimeout(() => (server.startError ? reject(server.startError) : resolve()), START_MS);
        }),
      setBusy() {},
      unlisted() {},
      close() {
        clearTimeout(starting);
        return new Promise((resolve) => setTimeout(resolve, STOP_MS));
      },
    };
  }

  function acquire(key, { kind = 'call', label = key, accepts = () => true, onGranted = () => {} } = {}) {
    const holder = {
      label,
      granted(lease, connection) {
        holder.connection = connection;
        grants.push(label);
        onGranted(lease);
      },
      refused(error) {
        holder.error = error;
      },
      release: () => holder.lease.release(),
    };
    holder.lease = pool.acquire({ key, preferred: undefined, accepts, open }, kind, holder);
    return holder;
  }

  async function hold(key, options) {
    const holder = acquire(key, options);
    await tick(START_MS);
    expect(holder.lease.state).toBe('held');
    return holder;
  }

  onTestFinished(async () => {
    const drained = pool.drain(0);
    await tick(STOP_MS + 1);
    await drained;
    const timers = vi.getTimerCount();
    vi.useRealTimers();
    expect({ timers, connections: pool.connections.size }).toEqual({ timers: 0, connections: 0 });
  });
  return { pool, opened, grants, server, acquire, hold };
}
