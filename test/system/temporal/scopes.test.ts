import { expect, test } from 'vitest';
import { isAlive } from '../../support/processes.js';
import { count, reached, SLOWLY, scheduledActivities, withTemporal } from './harness.js';

const scene = withTemporal();
/** Half of it is all that a living worker gets to answer a ping. */
const impatient = { plugin: { workerTimeout: '10s' } };
const stateLost = (outcome) => expect.objectContaining({ type: 'STATE_LOST', nonRetryable: true, outcome });

test('parallel first calls share one connection, and do not wait for each other', async () => {
  const { startWorker, run, server } = scene('plain');
  await Promise.all([startWorker(), startWorker()]);
  const all = [{ call: 'sleep', args: { ms: 2000 } }, ...Array(8).fill(count)];
  const [[, ...counts], state] = await run('script', [{ all }, { call: 'inspect' }]);
  expect(counts.toSorted()).toEqual(['1', '2', '3', '4', '5', '6', '7', '8']);
  expect(JSON.parse(state).mostRunning).toBeGreaterThan(1);
  expect(new Set(server.calls('count').map(({ pid }) => pid)).size).toBe(1);
});

test('a scope follows continue-as-new, and a child workflow has its own', async () => {
  const { startWorker, run, server } = scene('plain');
  await Promise.all([startWorker(), startWorker()]);
  const steps = [count, 'continue-as-new', 'continue-as-new', count, { child: [count] }, count];
  expect(await run('script', steps)).toEqual(['1', '2', ['1'], '3']);
  await expect.poll(() => server.calls('count').filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test('a retried workflow starts afresh, and is told if it had inherited state', async () => {
  const { startWorker, start } = scene('plain');
  await startWorker();
  const retried = async (steps) =>
    (await start('script', [steps], { retry: { maximumAttempts: 2 } })).result();
  expect(await retried([count, 'fail-once', count])).toEqual(['1', '2']);
  expect(await retried([count, 'continue-as-new', 'fail-once', count, count])).toEqual([
    '1',
    stateLost('not-sent'),
    '1',
  ]);
});

test('promise 2: a connection is released however its workflow ends', async () => {
  const { startWorker, start, called } = scene('plain');
  await startWorker();
  const endings = [
    { end: (handle) => handle.signal('go') },
    { end: (handle) => handle.signal('go'), last: ['fail-once'] },
    { end: (handle) => handle.cancel() },
    { end: (handle) => handle.terminate() },
    { end: () => {}, options: { workflowExecutionTimeout: '12s' } },
  ];
  for (const [index, { end, last = [], options }] of endings.entries()) {
    const handle = await start('script', [[count, 'pause', ...last]], options);
    await reached(handle, 1);
    const { pid } = await called('count', index + 1);
    expect(isAlive(pid)).toBe(true);
    await end(handle);
    await expect.poll(() => isAlive(pid), SLOWLY).toBe(false);
  }
});

test('promise 2: a workflow that is terminated while its server starts leaves no process', async () => {
  const { startWorker, start, server } = scene('plain', {}, '--start-delay', '8000');
  await startWorker();
  const handle = await start('script', [[count]]);
  await expect.poll(server.pids, SLOWLY).toHaveLength(2);
  await handle.terminate();
  await expect.poll(() => isAlive(server.pids()[1]), SLOWLY).toBe(false);
  expect(server.calls('count')).toEqual([]);
});

test('listing tools claims no scope', async () => {
  const { startWorker, run, server } = scene('plain');
  await startWorker();
  const [tools] = await run('script', ['list']);
  await run('script', ['list']);
  expect(tools).toContainEqual({ name: 'count', description: '', inputSchema: { type: 'object' } });
  expect(server.pids()).toHaveLength(1);
});

test.for(['shared', 'per-user'])('a %s server is not pinned', async (mode) => {
  const { startWorker, start, run } = scene('plain', { mode });
  await startWorker();
  expect(await run('script', [count])).toEqual(['1']);
  const handle = await start('script', [[count, count]]);
  expect(await handle.result()).toEqual(['2', '3']);
  const { taskQueue } = await handle.describe();
  expect(await scheduledActivities(handle)).toMatchObject(Array(2).fill({ taskQueue: { name: taskQueue } }));
});

test('promise 5: state lost to idleTimeout or to a crash is reported once, also to a read-only call', async () => {
  const { startWorker, start, called } = scene('plain', { idleTimeout: '5s' });
  await startWorker();
  const wait = { call: 'wait', args: { name: 'never' } };
  const handle = await start('script', [[count, 'pause', count, count, wait, count]]);
  const { pid } = await called('count');
  await expect.poll(() => isAlive(pid)).toBe(false);
  await handle.signal('go');
  process.kill((await called('wait')).pid, 'SIGKILL');
  expect(await handle.result()).toEqual(['1', stateLost('not-sent'), '1', stateLost('unknown'), '1']);
});

test('promise 5: after its worker is replaced, a workflow gets STATE_LOST once and moves on', async () => {
  const { startWorker, start } = scene('plain');
  const worker = await startWorker(impatient);
  const handle = await start('script', [[count, 'pause', count, count, count]]);
  const continued = await start('script', [[count, 'pause', 'continue-as-new', count, count, count]]);
  const handles = [handle, continued];
  for (const each of handles) await reached(each, 1);
  await worker.kill();
  await startWorker(impatient);
  await Promise.all(handles.map((each) => each.signal('go')));
  for (const each of handles) expect(await each.result()).toEqual(['1', stateLost('not-sent'), '1', '2']);
});

test('with onStateLoss "continue", neither a crash nor a new worker fails a call that is safe to send', async () => {
  const { startWorker, start, called } = scene('plain', { onStateLoss: 'continue' });
  const worker = await startWorker(impatient);
  const sleep = { call: 'sleep', args: { ms: 3000 } };
  const handle = await start('script', [[count, sleep, count, 'pause', count]]);
  process.kill((await called('sleep')).pid, 'SIGKILL');
  await reached(handle, 3);
  await worker.kill();
  await startWorker(impatient);
  await handle.signal('go');
  expect(await handle.result()).toEqual(['1', expect.stringContaining('pid'), '1', '1']);
});

test('promise 4: a first call whose worker dies under it is not moved to another', async () => {
  const { startWorker, start, called, server } = scene('plain');
  const worker = await startWorker(impatient);
  const steps = [{ call: 'count', args: { ms: 60_000 } }, count];
  const handle = await start('script', [steps, { heartbeatTimeout: '5s' }]);
  await called('count');
  await worker.kill();
  await startWorker(impatient);
  expect(await handle.result()).toEqual([stateLost('unknown'), '1']);
  expect(server.calls('count')).toHaveLength(2);
});

test('a first call that its dead worker had only ever refused moves to another in silence', async () => {
  const { startWorker, start, called, server } = scene('plain', { maxConnections: 1, acquireTimeout: 100 });
  const worker = await startWorker(impatient);
  const holder = await start('script', [[count, 'pause']]);
  await called('count');
  const handle = await start('script', [[count], { retry: { initialInterval: '10s' } }]);
  const lastFailure = async () => (await handle.describe()).raw.pendingActivities[0]?.lastFailure;
  await expect.poll(lastFailure, SLOWLY).toBeTruthy();
  await worker.kill();
  await holder.terminate();
  await startWorker(impatient);
  expect(await handle.result()).toEqual(['1']);
  expect(server.calls('count')).toHaveLength(2);
});

test('a worker whose slots are all taken is not mistaken for dead', async () => {
  const { startWorker, start, called } = scene('plain');
  await startWorker({ ...impatient, maxConcurrentActivityTaskExecutions: 1 });
  const handle = await start('script', [[count, 'pause', count]]);
  await reached(handle, 1);
  await start('script', [[{ all: Array(120).fill({ call: 'wait', args: { name: 'never' } }) }]]);
  await called('wait', 120);
  await handle.signal('go');
  expect(await handle.result()).toEqual(['1', '2']);
});
