import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

const BLOCK_SIZE = 1000;
/** Below the ports that a system hands out by itself, with a block for each of vitest's workers. */
const FIRST_PORT = 20_000 + (Number(process.env.VITEST_POOL_ID) % 12) * BLOCK_SIZE;

let turn = randomInt(BLOCK_SIZE);

/** A port for a program that cannot take port 0, or that restarts. Nothing else in the tests will get it meanwhile. */
export async function freePort(): Promise<number> {
  const port = FIRST_PORT + (turn++ % BLOCK_SIZE);
  const probe = createServer().listen(port, '127.0.0.1');
  try {
    await once(probe, 'listening');
  } catch (error) {
    if (error.code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await once(probe.close(), 'close');
  return port;
}
