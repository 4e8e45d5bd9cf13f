import { defaultPayloadConverter } from '@temporalio/common';
import { expect, test } from 'vitest';
import { attemptsOf, count, SLOWLY, withTemporal } from './harness.js';

const scene = withTemporal();
const STARTED = 2;
const shared = { mode: 'shared' };
const slowCount = (ms) => ({ call: 'count', args: { ms } });

async function pendingActivity(handle) {
  const [activity] = (await handle.describe()).raw.pendingActivities;
  const [payload] = activity?.heartbeatDetails?.payloads ?? [];
  const details = payload && defaultPayloadConverter.fromPayload(payload);
  return { attempt: activity?.attempt, isStarted: activity?.state === STARTED, details };
}

test('heartbeats carry progress', async () => {
  const { startWorker, start } = scene('plain');
  await startWorker();
  const handle = await start('script', [[{ call: 'progress', args: { steps: 100, ms: 500 } }]]);
  await expect
    .poll(() => pendingActivity(handle), SLOWLY)
    .toMatchObject({ details: { progress: { progress: expect.any(Number), total: 100 } } });
});

test('promise 4: a call that runs out of time is cancelled, and repeated only if that is safe', async () => {
  const { startWorker, run, server, cancellations } = scene('plain', shared);
  await startWorker({ repeatable: { wait: false } });
  await run('script', ['list']);
  const all = [
    slowCount(60_000),
    { call: 'sleep', args: { ms: 60_000 } },
    { call: 'wait', args: { name: 'x' } },
  ];
  const options = { startToCloseTimeout: '20s', retry: { maximumAttempts: 2 } };
  expect(await run('script', [{ all }], options)).toMatchObject([
    [true, false, true].map((nonRetryable) => ({ type: 'CALL_TIMEOUT', outcome: 'unknown', nonRetryable })),
  ]);
  expect(['count', 'sleep', 'wait'].map((tool) => server.calls(tool).length)).toEqual([1, 2, 1]);
  await expect.poll(cancellations).toHaveLength(4);
});

test("promise 4: after a worker's death, only read-only and opted-in tools run again", async () => {
  const { startWorker, start, called, server } = scene('plain', shared);
  const worker = await startWorker();
  const options = { heartbeatTimeout: '5s' };
  const all = [slowCount(60_000), { call: 'sleep', args: { ms: 5000 } }];
  const handle = await start('script', [[{ all }, count], options]);
  await Promise.all([called('count'), called('sleep')]);
  await worker.kill();
  const second = await startWorker();
  expect(await handle.result()).toMatchObject([
    [{ type: 'OUTCOME_UNKNOWN', nonRetryable: true }, expect.stringContaining('pid')],
    '1',
  ]);
  expect([server.calls('count').length, server.calls('sleep').length]).toEqual([2, 2]);

  const optedIn = await start('script', [[slowCount(5000)], options]);
  await called('count', 3);
  await second.kill();
  await startWorker({ repeatable: { count: true } });
  expect(await optedIn.result()).toEqual(['1']);
});

test('promise 4: a call that was never sent is retried, but an old "not sent" does not outlast a death', async () => {
  const settings = { ...shared, maxConcurrency: 1, acquireTimeout: 200 };
  const { startWorker, start, called, server } = scene('plain', settings);
  const worker = await startWorker();
  const blocker = await start('script', [[{ call: 'wait', args: { name: 'never' } }]]);
  await called('wait');
  const options = { heartbeatTimeout: '5s', retry: { backoffCoefficient: 1 } };
  const handle = await start('script', [[slowCount(60_000)], options]);
  const notSentBy = async () => (await pendingActivity(handle)).details?.notSentBy ?? 0;
  await expect.poll(notSentBy, SLOWLY).toBeGreaterThanOrEqual(2);
  await blocker.terminate();
  await called('count');
  await worker.kill();
  await startWorker();
  expect(await handle.result()).toMatchObject([{ type: 'OUTCOME_UNKNOWN' }]);
  expect(server.calls('count')).toHaveLength(1);
});

test('promise 4: a pinned call whose attempt timed out before it was sent is retried, and runs once', async () => {
  const { startWorker, start, called, server } = scene('plain', { maxConnections: 1, acquireTimeout: '10m' });
  const worker = await startWorker();
  const holder = await start('script', [[count, 'pause']]);
  await called('count');
  const handle = await start('script', [[count], { heartbeatTimeout: '3s' }]);
  await expect.poll(async () => (await pendingActivity(handle)).details, SLOWLY).toBeDefined();
  const { attempt } = await pendingActivity(handle);
  worker.signal('SIGSTOP');
  await expect.poll(async () => (await pendingActivity(handle)).attempt, SLOWLY).toBeGreaterThan(attempt);
  worker.signal('SIGCONT');
  await expect.poll(async () => (await pendingActivity(handle)).isStarted, SLOWLY).toBe(true);
  await holder.signal('go');
  expect(await handle.result()).toEqual(['1']);
  expect(server.calls('count')).toHaveLength(2);
});

test('a server that cannot start is a retryable failure that holds its last words', async () => {
  const { startWorker, start } = scene('plain', shared, '--exit-at-start', 'no licence key');
  await startWorker();
  const handle = await start('script', [[count], { retry: { maximumAttempts: 2 } }]);
  const message = expect.stringContaining('no licence key');
  expect(await handle.result()).toEqual([
    { type: 'START_FAILED', message, nonRetryable: false, outcome: 'not-sent' },
  ]);
  expect(await attemptsOf(handle)).toEqual([2]);
});

test.for(['isolated', 'shared'])('promise 1: shutdown lets a call to the %s server finish', async (mode) => {
  const { startWorker, start, called, alive } = scene('plain', { mode });
  const worker = await startWorker();
  const handle = await start('script', [[slowCount(2000)]]);
  await called('count');
  worker.signal('SIGTERM');
  expect(await worker.exit).toBe(0);
  expect(alive()).toEqual([]);
  await startWorker();
  expect(await handle.result()).toEqual(['1']);
});

test('shutdown ends a call at drainTimeout, and it is not repeated', async () => {
  const { startWorker, start, called } = scene('plain', { drainTimeout: 300 });
  const worker = await startWorker();
  const handle = await start('script', [[slowCount(600_000)]]);
  await called('count');
  expect(await worker.shutDown()).toBe(0);
  await startWorker();
  expect(await handle.result()).toMatchObject([{ type: 'CLOSED', outcome: 'unknown', nonRetryable: true }]);
});

test("a pool that was passed in outlives the worker, and workflows' scopes work on it", async () => {
  const { startWorker, run } = scene('plain');
  const worker = await startWorker({ ownPool: true });
  expect(await run('script', [count, count])).toEqual(['1', '2']);
  expect(await worker.shutDown()).toBe(0);
  expect(worker.output).toContain('the pool is still open');
});
