import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { FIXTURE, fixture, jsonOf } from '../support/fixture.js';
import { descendantsOf, isAlive } from '../support/processes.js';
import { poolFor, setUp } from './harness.js';

const HOST = fileURLToPath(new URL('host.js', import.meta.url));

function startHost(...call) {
  const host = spawn(process.execPath, [HOST, JSON.stringify(call)], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void host.kill('SIGKILL'));
  return host;
}

/** A shell that ignores SIGTERM, and that outlives its server by waiting for a child that does too. */
function stubborn() {
  const script = 'trap "" TERM; sleep 60 & "$0" "$1"; wait';
  return fixture({ command: 'sh', args: ['-c', script, process.execPath, FIXTURE] });
}

test('a call keeps its host alive, an idle pool does not, and no signal handler is installed', async () => {
  const host = startHost(fixture().config, 'sleep', { ms: 50 });
  const [output, [exitCode]] = await Promise.all([text(host.stdout), once(host, 'exit')]);
  const { result, signalHandlers } = JSON.parse(output);
  expect([exitCode, signalHandlers]).toEqual([0, []]);
  await expect.poll(() => isAlive(jsonOf(result).pid)).toBe(false);
});

test.skipIf(process.platform === 'win32')(
  "promise 2: a stubborn tree goes on close and with a killed host, and another pool's server stays",
  async () => {
    const bystander = setUp();
    const { pool, living } = poolFor({ main: stubborn().config });
    const hosted = stubborn();
    const host = startHost(hosted.config, 'wait', { name: 'never' });
    const [{ pid }] = await Promise.all([bystander.inspect(), pool.listTools('main')]);
    await expect.poll(() => hosted.calls('wait')).toHaveLength(1);
    const own = [...living(), ...descendantsOf(living()[0])];
    const orphans = descendantsOf(host.pid);
    expect(own).toHaveLength(3);
    expect(orphans).toContain(hosted.pids()[0]);
    host.kill('SIGKILL');
    await pool.close();
    expect(own.filter(isAlive)).toEqual([]);
    await expect.poll(() => orphans.filter(isAlive)).toEqual([]);
    expect((await bystander.inspect()).pid).toBe(pid);
  },
);
