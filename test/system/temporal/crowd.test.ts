import { expect, test, vi } from 'vitest';
import { withTemporal } from './harness.js';

const scene = withTemporal();
const WORKFLOWS = 200;
/** Each workflow starts a process, which takes minutes in all on a busy machine. */
const timeout = 600_000;
vi.setConfig({ testTimeout: timeout });

/** Each call's arguments are its own, so that the server's record shows a repeat. */
function startCrowd(start, options) {
  const steps = (workflow) => [1, 2, 3].map((step) => ({ call: 'count', args: { workflow, step } }));
  const run = async (workflow) => (await start('script', [steps(workflow), options])).result();
  return Promise.all(Array.from({ length: WORKFLOWS }, (_, workflow) => run(workflow)));
}

const distinct = (calls) => new Set(calls.map(({ params }) => JSON.stringify(params.arguments))).size;

test('promise 3: 200 workflows on two workers with 8 connections each count 1, 2, 3 and leave no process', async () => {
  const { startWorker, start, server, alive } = scene('plain', { maxConnections: 8 });
  const options = { maxConcurrentActivityTaskExecutions: 10 };
  await Promise.all([startWorker(options), startWorker(options)]);
  expect(await startCrowd(start, {})).toEqual(Array(WORKFLOWS).fill(['1', '2', '3']));
  expect(server.calls('count')).toHaveLength(3 * WORKFLOWS);
  await expect.poll(alive).toEqual([]);
});

test('promise 4: with one of two workers killed midway, all workflows complete and no call runs twice', async () => {
  const { startWorker, start, server, alive } = scene('plain', { maxConnections: 8 });
  const options = { plugin: { workerTimeout: '10s' } };
  const [victim] = await Promise.all([startWorker(options), startWorker(options)]);
  const crowd = startCrowd(start, { heartbeatTimeout: '30s' });
  await expect
    .poll(() => server.calls('count').length, { timeout, interval: 250 })
    .toBeGreaterThan(WORKFLOWS);
  await victim.kill();

  const outcomes = (await crowd).map((results) => results.map((each) => each.type ?? each).join());
  const moved = ['STATE_LOST,1,2', '1,STATE_LOST,1', '1,2,STATE_LOST'];
  expect(outcomes.filter((each) => each !== '1,2,3' && !moved.includes(each))).toEqual([]);
  expect(outcomes).toContain('1,2,3');
  expect(outcomes.some((each) => moved.includes(each))).toBe(true);
  expect(distinct(server.calls('count'))).toBe(server.calls('count').length);
  await expect.poll(alive).toEqual([]);
});
