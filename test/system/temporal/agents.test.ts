import { expect, test } from 'vitest';
import { isAlive } from '../../support/processes.js';
import { attemptsOf, withTemporal } from './harness.js';

const scene = withTemporal();
const success = (text = expect.any(String)) => ({ status: 'success', text });
const error = (text) => ({ status: 'error', text: expect.stringContaining(text) });

test('promise 1: a 65 s tool succeeds under a 10 minute timeout, also when callTimeout is shorter', async () => {
  const { startWorker, run, server } = scene('agent', { callTimeout: '1s' });
  await startWorker();
  expect(await run('agent', [[['sleep', { ms: 65_000 }]]])).toEqual([success()]);
  expect(server.calls('sleep')).toHaveLength(1);
});

test('promise 1: a tool ten times slower than idleTimeout succeeds at once, and idle eviction still happens', async () => {
  const { startWorker, start, called } = scene('agent', { idleTimeout: 300 });
  await startWorker();
  const handle = await start('agentsWithPause', [[[['sleep', { ms: 3000 }]]], 2000]);
  const [first, second] = [await called('sleep'), await called('sleep', 2)];
  expect(second.pid).not.toBe(first.pid);
  await expect.poll(() => isAlive(first.pid)).toBe(false);
  expect(await handle.result()).toEqual([first, second].map(({ pid }) => success(JSON.stringify({ pid }))));
  expect(new Set(await attemptsOf(handle))).toEqual(new Set([1]));
});

test.for(['isolated', 'shared'])('cancelling a workflow tells the %s server in seconds', async (mode) => {
  const { startWorker, start, called, cancellations } = scene('agent', { mode });
  await startWorker();
  const handle = await start('agent', [[[['wait', { name: 'never' }]]]]);
  const { id } = await called('wait');
  await handle.cancel();
  await expect.poll(cancellations).toMatchObject([{ params: { requestId: id } }]);
});

test('promise 4: a 12 s tool under a 5 s heartbeatTimeout runs once', async () => {
  const { startWorker, run, server } = scene('agent');
  await startWorker();
  const options = { heartbeatTimeout: '5s', retry: { maximumAttempts: 3 } };
  expect(await run('agent', [[['count', { ms: 12_000 }]]], options)).toEqual([success('1')]);
  expect(server.calls('count')).toHaveLength(1);
});

test("promise 1: one workflow's bad arguments leave another's call running on the shared server", async () => {
  const { startWorker, run, called, server } = scene('agent', { mode: 'shared' });
  await startWorker();
  const waiting = run('agent', [[['wait', { name: 'gate' }]]]);
  await called('wait');
  const turns = [[['fail', { message: 'path must be absolute' }]], [['open', { name: 'gate' }]]];
  expect(await run('agent', turns)).toEqual([{ status: 'error', text: 'path must be absolute' }, success()]);
  expect(await waiting).toEqual([success()]);
  expect(server.pids()).toHaveLength(1);
});

test("the model sees a server's error, a result that is too large, and a crash, each once", async () => {
  const { startWorker, run, server } = scene('agent');
  await startWorker();
  const turns = [
    [['fail', { code: -32603, message: 'the disk is full' }]],
    [['big', { bytes: 3_000_000 }]],
    [['crash']],
    [['count']],
  ];
  expect(await run('agent', turns)).toEqual([
    error('the disk is full'),
    error('external storage'),
    error('out of cheese'),
    success('1'),
  ]);
  expect(['fail', 'big', 'crash'].map((tool) => server.calls(tool).length)).toEqual([1, 1, 1]);
});

test("promise 3: a workflow never sees another's state", async () => {
  const { startWorker, run } = scene('agent');
  await startWorker();
  const turns = [[['count']], [['count']]];
  const counted = [success('1'), success('2')];
  expect(await Promise.all([run('agent', turns), run('agent', turns)])).toEqual([counted, counted]);
  expect(await run('agent', turns)).toEqual(counted);
});

test('agents that list tools on every turn get through maxConnections 1 and two activity slots', async () => {
  const { startWorker, run } = scene('agent', { maxConnections: 1, acquireTimeout: '10m' });
  await startWorker({ maxConcurrentActivityTaskExecutions: 2 });
  const agents = Array.from({ length: 5 }, () => run('agent', [[['count']], [['count']]]));
  expect(await Promise.all(agents)).toEqual(Array(5).fill([success('1'), success('2')]));
});

test('promise 2: SIGKILL of the worker leaves no server process', async () => {
  const { startWorker, start, called, alive } = scene('agent');
  const worker = await startWorker();
  await start('agent', [[[['wait', { name: 'never' }]]]]);
  const { pid } = await called('wait');
  expect(alive()).toContain(pid);
  await worker.kill();
  await expect.poll(alive).toEqual([]);
});
