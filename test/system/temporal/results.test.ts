import { expect, test } from 'vitest';
import { scratch } from '../../support/fixture.js';
import { attemptsOf, withTemporal } from './harness.js';

const scene = withTemporal();
const big = (bytes) => ({ call: 'big', args: { bytes }, measure: true });

test('a result just under the limit arrives, and one just over it fails once, though its tool is read-only', async () => {
  const { startWorker, start, server } = scene('plain');
  await startWorker();
  const fits = 2 ** 21 - 4096 - 50;
  const handle = await start('script', [[big(fits), big(fits + 50)]]);
  const message = expect.stringContaining('external storage');
  expect(await handle.result()).toEqual([
    fits,
    { type: 'RESULT_TOO_LARGE', message, nonRetryable: true, outcome: 'answered' },
  ]);
  expect(server.calls('big')).toHaveLength(2);
  expect(new Set(await attemptsOf(handle))).toEqual(new Set([1]));
});

test('with external storage, as that failure advises, a 3 MB result arrives', async () => {
  const { startWorker, run } = scene('plain');
  await startWorker({ storage: scratch() });
  expect(await run('script', [big(3_000_000)])).toEqual([3_000_000]);
});
