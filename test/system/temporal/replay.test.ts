// RECORD_HISTORIES=1 saves this run's histories. Keep the old files: workflows that are running have such histories.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { historyToJSON } from '@temporalio/common/lib/proto-utils.js';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { beforeAll, expect, test } from 'vitest';
import { bundle, count, here, reached, withTemporal } from './harness.js';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const scene = withTemporal();
const bundles = {};
const turns = [[['count'], ['count'], ['echo', { text: 'a' }]], [['fail']], [['count']]];
const once = { retry: { maximumAttempts: 1 } };

beforeAll(async () => {
  bundles.agent = await bundle('agent');
  bundles.script = await bundle('plain');
}, 120_000);

/** Always with Moorage in the bundle, whichever plugin made the history. */
function replay(history) {
  const { name } = history.events[0].workflowExecutionStartedEventAttributes.workflowType;
  return Worker.runReplayHistory({ workflowBundle: bundles[name === 'script' ? name : 'agent'] }, history);
}

async function expectToReplay(name, handle) {
  await handle.result();
  const withoutPaths = (key, value) => (key === 'stackTrace' ? undefined : value);
  const history = JSON.parse(historyToJSON(await handle.fetchHistory()), withoutPaths);
  await expect(replay(history)).resolves.toBeUndefined();
  if (process.env.RECORD_HISTORIES) writeFileSync(here(`histories/${name}.json`), JSON.stringify(history));
}

test.for(readdirSync(here('histories')))('the saved history %s replays', async (file) => {
  await expect(replay(JSON.parse(readFileSync(here(`histories/${file}`), 'utf8')))).resolves.toBeUndefined();
});

test.for(['stock', 'agent'])('a new %s history replays', async (kind) => {
  const { startWorker, start } = scene(
    kind,
    kind === 'stock' ? {} : { includeTools: ['count', 'echo', 'fail'] },
  );
  await startWorker();
  await expectToReplay(kind, await start('agent', [turns, once]));
});

test('a workflow that began under the stock plugin ends under this one, and replays', async () => {
  const stock = scene('stock');
  const moorage = scene('agent');
  const worker = await stock.startWorker();
  const handle = await stock.start('agentsWithPause', [[[['count'], ['count']]], 4000]);
  const isPaused = async () =>
    (await handle.fetchHistory()).events.some((event) => event.timerStartedEventAttributes);
  await expect.poll(isPaused).toBe(true);
  await worker.shutDown();
  await moorage.startWorker({ taskQueue: (await handle.describe()).taskQueue });
  expect((await handle.result()).map(({ text }) => text).sort()).toEqual(['1', '1', '2', '2']);
  expect(moorage.server.calls('count')).toHaveLength(2);
  await expect(replay(await handle.fetchHistory())).resolves.toBeUndefined();
});

test("a history with a worker's death replays", async () => {
  const { startWorker, start } = scene('plain');
  const worker = await startWorker({ plugin: { workerTimeout: '4s' } });
  const handle = await start('script', [[{ all: [count, count] }, 'pause', count, count]]);
  await reached(handle, 1);
  await worker.kill();
  await startWorker();
  await handle.signal('go');
  await expectToReplay('worker-death', handle);
});
