import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';

// Answers each line on stdin with the bytes that are still in use after a full collection. Needs --expose-gc.
createInterface({ input: process.stdin }).on('line', async () => {
  for (let round = 0; round < 3; round++) {
    gc?.();
    await nextTurn();
  }
  const { heapUsed, external } = process.memoryUsage();
  console.log(`retained ${heapUsed + external}`);
});
